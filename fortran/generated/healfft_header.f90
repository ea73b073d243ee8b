! Generated from healfft.h by ./dev generate.
module healfft_header
  use, intrinsic :: iso_c_binding
  use healfft_strings
  implicit none
  private :: c_strlen, copy_text

  integer(c_int64_t), parameter :: HEALFFT_MAX_PIXELS = 2_c_int64_t**36
  integer(c_int64_t), parameter :: HEALFFT_MAX_POINTS = 2_c_int64_t**31
  real(c_double), parameter :: HEALFFT_UNSEEN = -1.6375e30_c_double
  integer(c_int32_t), parameter :: HEALFFT_VERSION_MAJOR = 0
  integer(c_int32_t), parameter :: HEALFFT_VERSION_MINOR = 3
  integer(c_int32_t), parameter :: HEALFFT_VERSION_PATCH = 0
  character(*), parameter :: HEALFFT_VERSION_STRING = "0.3.0"
  integer(c_int32_t), parameter :: HEALFFT_VERSION_NUMBER = (10000 * HEALFFT_VERSION_MAJOR + 100 * &
      HEALFFT_VERSION_MINOR + HEALFFT_VERSION_PATCH)

  integer(c_int32_t), parameter :: HEALFFT_MAX_NSIDE = 32768
  integer(c_int32_t), parameter :: HEALFFT_MAX_LMAX = 131072
  integer(c_int32_t), parameter :: HEALFFT_MAX_MMAX = 1048576
  integer(c_int32_t), parameter :: HEALFFT_MAX_THREADS = 4096

  integer(c_int32_t), parameter :: HEALFFT_MAX_RINGS = 262144
  integer(c_int32_t), parameter :: HEALFFT_MAX_RING_LENGTH = 1048576
  integer(c_int32_t), parameter :: HEALFFT_MAX_PHI0 = 1000000

  integer(c_int32_t), parameter :: HEALFFT_MAX_POINTS_LMAX = 32768

  integer(c_int32_t), parameter :: HEALFFT_MAX_LAPLACIAN_POWER = 16

  integer(c_int32_t), parameter :: HEALFFT_MAX_COUPLING_LMAX = 32768
  integer(c_int32_t), parameter :: HEALFFT_MAX_COUPLING_SPIN = 3
  integer(c_int32_t), parameter :: HEALFFT_MAX_COUPLING_FORMS = 4096

  integer(c_int32_t), parameter :: HEALFFT_MAX_CORRELATED_FIELDS = 4096

  integer(c_int32_t), parameter :: HEALFFT_SUCCESS = 0
  integer(c_int32_t), parameter :: HEALFFT_ERROR_INVALID_ARGUMENT = 1
  integer(c_int32_t), parameter :: HEALFFT_ERROR_UNSUPPORTED = 2
  integer(c_int32_t), parameter :: HEALFFT_ERROR_OUT_OF_MEMORY = 3
  integer(c_int32_t), parameter :: HEALFFT_ERROR_BACKEND_UNAVAILABLE = 4
  integer(c_int32_t), parameter :: HEALFFT_ERROR_WORKSPACE_TOO_SMALL = 5
  integer(c_int32_t), parameter :: HEALFFT_ERROR_BACKEND_FAILURE = 6
  integer(c_int32_t), parameter :: HEALFFT_ERROR_INTERNAL = 7
  integer(c_int32_t), parameter :: HEALFFT_ERROR_INTERRUPTED = 8

  integer(c_int32_t), parameter :: HEALFFT_GRID_LISTED = 0
  integer(c_int32_t), parameter :: HEALFFT_GRID_GAUSS_LEGENDRE = 1
  integer(c_int32_t), parameter :: HEALFFT_GRID_CLENSHAW_CURTIS = 2
  integer(c_int32_t), parameter :: HEALFFT_GRID_FEJER_1 = 3
  integer(c_int32_t), parameter :: HEALFFT_GRID_FEJER_2 = 4
  integer(c_int32_t), parameter :: HEALFFT_GRID_MCEWEN_WIAUX = 5
  integer(c_int32_t), parameter :: HEALFFT_GRID_MCEWEN_WIAUX_FLIPPED = 6
  integer(c_int32_t), parameter :: HEALFFT_GRID_DRISCOLL_HEALY = 7
  integer(c_int32_t), parameter :: HEALFFT_GRID_OCTAHEDRAL = 8
  integer(c_int32_t), parameter :: HEALFFT_GRID_GAUSS_LOBATTO = 9

  integer(c_int32_t), parameter :: HEALFFT_QUADRATURE_AUTO = 0
  integer(c_int32_t), parameter :: HEALFFT_QUADRATURE_WEIGHTS = 1
  integer(c_int32_t), parameter :: HEALFFT_QUADRATURE_INTERPOLATED = 2

  integer(c_int32_t), parameter :: HEALFFT_ALIASES_FOLDED = 0
  integer(c_int32_t), parameter :: HEALFFT_ALIASES_DROPPED = 1

  integer(c_int32_t), parameter :: HEALFFT_TRANSFORM_SHT = 0
  integer(c_int32_t), parameter :: HEALFFT_TRANSFORM_RING_FFT = 1
  integer(c_int32_t), parameter :: HEALFFT_TRANSFORM_LEGENDRE = 2
  integer(c_int32_t), parameter :: HEALFFT_TRANSFORM_NONE = 3
  integer(c_int32_t), parameter :: HEALFFT_TRANSFORM_POINTS = 4
  integer(c_int32_t), parameter :: HEALFFT_TRANSFORM_ROTATION = 5

  integer(c_int32_t), parameter :: HEALFFT_BACKEND_CUDA = 0
  integer(c_int32_t), parameter :: HEALFFT_BACKEND_CPU = 1
  integer(c_int32_t), parameter :: HEALFFT_BACKEND_AUTO = 2

  integer(c_int32_t), parameter :: HEALFFT_F64 = 0
  integer(c_int32_t), parameter :: HEALFFT_F32 = 1

  integer(c_int32_t), parameter :: HEALFFT_ARITHMETIC_DOUBLE = 0
  integer(c_int32_t), parameter :: HEALFFT_ARITHMETIC_SINGLE = 1

  integer(c_int32_t), parameter :: HEALFFT_FIELD_REAL = 0
  integer(c_int32_t), parameter :: HEALFFT_FIELD_COMPLEX = 1
  integer(c_int32_t), parameter :: HEALFFT_FIELD_TQU = 2
  integer(c_int32_t), parameter :: HEALFFT_FIELD_GRADIENT = 3
  integer(c_int32_t), parameter :: HEALFFT_FIELD_WIND = 4
  integer(c_int32_t), parameter :: HEALFFT_FIELD_SCALAR_GRADIENT = 5

  integer(c_int32_t), parameter :: HEALFFT_ORDER_RING = 0
  integer(c_int32_t), parameter :: HEALFFT_ORDER_NESTED = 1
  integer(c_int32_t), parameter :: HEALFFT_ORDER_XY = 2
  integer(c_int32_t), parameter :: HEALFFT_ORDER_XY_EAST = 3
  integer(c_int32_t), parameter :: HEALFFT_ORDER_XY_NORTH = 4
  integer(c_int32_t), parameter :: HEALFFT_ORDER_XY_WEST = 5
  integer(c_int32_t), parameter :: HEALFFT_ORDER_XY_CLOCKWISE = 6
  integer(c_int32_t), parameter :: HEALFFT_ORDER_XY_EAST_CLOCKWISE = 7
  integer(c_int32_t), parameter :: HEALFFT_ORDER_XY_NORTH_CLOCKWISE = 8
  integer(c_int32_t), parameter :: HEALFFT_ORDER_XY_WEST_CLOCKWISE = 9

  integer(c_int32_t), parameter :: HEALFFT_ALM_DEFAULT = 0
  integer(c_int32_t), parameter :: HEALFFT_ALM_M_MAJOR = 1
  integer(c_int32_t), parameter :: HEALFFT_ALM_L_MAJOR = 2
  integer(c_int32_t), parameter :: HEALFFT_ALM_DENSE = 3
  integer(c_int32_t), parameter :: HEALFFT_ALM_REAL_PACKED = 4

  integer(c_int32_t), parameter :: HEALFFT_WEIGHTS_UNIFORM = 0
  integer(c_int32_t), parameter :: HEALFFT_WEIGHTS_RING = 1

  integer(c_int32_t), parameter :: HEALFFT_NORM_NONE = 0
  integer(c_int32_t), parameter :: HEALFFT_NORM_BACKWARD = 1
  integer(c_int32_t), parameter :: HEALFFT_NORM_FORWARD = 2
  integer(c_int32_t), parameter :: HEALFFT_NORM_ORTHO = 3

  integer(c_int32_t), parameter :: HEALFFT_PHASE_MERIDIAN = 0
  integer(c_int32_t), parameter :: HEALFFT_PHASE_FIRST_PIXEL = 1

  integer(c_int32_t), parameter :: HEALFFT_RINGS_AUTO = 0
  integer(c_int32_t), parameter :: HEALFFT_RINGS_PER_LENGTH = 1
  integer(c_int32_t), parameter :: HEALFFT_RINGS_BATCHED = 2

  integer(c_int32_t), parameter :: HEALFFT_QUERY_FORWARD_IN_BYTES = 0
  integer(c_int32_t), parameter :: HEALFFT_QUERY_FORWARD_OUT_BYTES = 1
  integer(c_int32_t), parameter :: HEALFFT_QUERY_PLAN_BYTES = 2
  integer(c_int32_t), parameter :: HEALFFT_QUERY_DEVICE = 3
  integer(c_int32_t), parameter :: HEALFFT_QUERY_FLOPS = 4
  integer(c_int32_t), parameter :: HEALFFT_QUERY_BACKEND = 5

  integer(c_int32_t), parameter :: HEALFFT_ACCUMULATE = 1
  integer(c_int32_t), parameter :: HEALFFT_ZERO_UNSEEN = 2
  integer(c_int32_t), parameter :: HEALFFT_PIXEL_FACTORS_PER_COMPONENT = 4
  integer(c_int32_t), parameter :: HEALFFT_L_FACTORS_PER_COMPONENT = 8
  integer(c_int32_t), parameter :: HEALFFT_HOST_ARRAYS = 16
  integer(c_int32_t), parameter :: HEALFFT_COMPLEX_FILTER = 32
  integer(c_int32_t), parameter :: HEALFFT_UNCHECKED_POINTS = 64
  integer(c_int32_t), parameter :: HEALFFT_UNSEEN_HOLES = 128

  integer(c_int32_t), parameter :: HEALFFT_NUMBER_F64 = 0
  integer(c_int32_t), parameter :: HEALFFT_NUMBER_F32 = 1
  integer(c_int32_t), parameter :: HEALFFT_NUMBER_I8 = 2
  integer(c_int32_t), parameter :: HEALFFT_NUMBER_U8 = 3
  integer(c_int32_t), parameter :: HEALFFT_NUMBER_I16 = 4
  integer(c_int32_t), parameter :: HEALFFT_NUMBER_U16 = 5
  integer(c_int32_t), parameter :: HEALFFT_NUMBER_I32 = 6
  integer(c_int32_t), parameter :: HEALFFT_NUMBER_U32 = 7
  integer(c_int32_t), parameter :: HEALFFT_NUMBER_I64 = 8
  integer(c_int32_t), parameter :: HEALFFT_NUMBER_U64 = 9

  integer(c_int32_t), parameter :: HEALFFT_PACKED_AS_PLAN = 0
  integer(c_int32_t), parameter :: HEALFFT_PACKED_F64 = 1
  integer(c_int32_t), parameter :: HEALFFT_PACKED_F32 = 2
  integer(c_int32_t), parameter :: HEALFFT_PACKED_I64 = 3

  integer(c_int32_t), parameter :: HEALFFT_PRECONDITIONER_AUTO = 0
  integer(c_int32_t), parameter :: HEALFFT_PRECONDITIONER_NONE = 1
  integer(c_int32_t), parameter :: HEALFFT_PRECONDITIONER_DIAGONAL = 2

  integer(c_int32_t), parameter :: HEALFFT_COORDINATES_THETA_PHI = 0
  integer(c_int32_t), parameter :: HEALFFT_COORDINATES_LON_LAT = 1
  integer(c_int32_t), parameter :: HEALFFT_COORDINATES_VECTOR = 2
  integer(c_int32_t), parameter :: HEALFFT_COORDINATES_PIXEL = 3

  integer(c_int32_t), parameter :: HEALFFT_INTERPOLATION_BILINEAR = 0
  integer(c_int32_t), parameter :: HEALFFT_INTERPOLATION_NEAREST = 1

  integer(c_int32_t), parameter :: HEALFFT_MISSING_SKIPPED = 0
  integer(c_int32_t), parameter :: HEALFFT_MISSING_SPREADS = 1
  integer(c_int32_t), parameter :: HEALFFT_MISSING_NONE = 2

  integer(c_int32_t), parameter :: HEALFFT_REDUCE_SUM = 0
  integer(c_int32_t), parameter :: HEALFFT_REDUCE_MEAN = 1
  integer(c_int32_t), parameter :: HEALFFT_REDUCE_COUNT = 2
  integer(c_int32_t), parameter :: HEALFFT_REDUCE_MIN = 3
  integer(c_int32_t), parameter :: HEALFFT_REDUCE_MAX = 4
  integer(c_int32_t), parameter :: HEALFFT_REDUCE_ARGMIN = 5
  integer(c_int32_t), parameter :: HEALFFT_REDUCE_ARGMAX = 6
  integer(c_int32_t), parameter :: HEALFFT_REDUCE_SUM_OF_SQUARES = 7

  integer(c_int32_t), parameter :: HEALFFT_TAPER_C1 = 0
  integer(c_int32_t), parameter :: HEALFFT_TAPER_C2 = 1

  integer(c_int32_t), parameter :: HEALFFT_PARITY_BOTH = 0
  integer(c_int32_t), parameter :: HEALFFT_PARITY_EVEN = 1
  integer(c_int32_t), parameter :: HEALFFT_PARITY_ODD = 2

  integer(c_int32_t), parameter :: HEALFFT_ARRAY_FORWARD_IN = 0
  integer(c_int32_t), parameter :: HEALFFT_ARRAY_FORWARD_OUT = 1
  integer(c_int32_t), parameter :: HEALFFT_ARRAY_SPECTRA = 2
  integer(c_int32_t), parameter :: HEALFFT_ARRAY_BEAM = 3
  integer(c_int32_t), parameter :: HEALFFT_ARRAY_RING_STATISTICS = 4
  integer(c_int32_t), parameter :: HEALFFT_ARRAY_MAPS = 5
  integer(c_int32_t), parameter :: HEALFFT_ARRAY_COEFFICIENTS = 6
  integer(c_int32_t), parameter :: HEALFFT_ARRAY_WEIGHT_TABLE = 7

  integer(c_int32_t), parameter :: HEALFFT_CUDA_DRIVER_VERSION = 0
  integer(c_int32_t), parameter :: HEALFFT_CUDA_CUFFT_VERSION = 1
  integer(c_int32_t), parameter :: HEALFFT_CUDA_DEVICE_COUNT = 2
  integer(c_int32_t), parameter :: HEALFFT_CUDA_CURRENT_DEVICE = 3

  integer(c_int32_t), parameter :: HEALFFT_DEVICE_ARCHITECTURE = 0
  integer(c_int32_t), parameter :: HEALFFT_DEVICE_MEMORY_BYTES = 1

  integer(c_int32_t), parameter :: HEALFFT_STREAM_IS_CAPTURING = 0
  integer(c_int32_t), parameter :: HEALFFT_STREAM_IS_BUSY = 1

  type, bind(c) :: healfft_grid
    integer(c_int32_t) :: struct_size = 0
    integer(c_int32_t) :: kind
    integer(c_int64_t) :: ring_count
    integer(c_int64_t) :: ring_length
    real(c_double) :: phi0
    type(c_ptr) :: thetas
    type(c_ptr) :: lengths
    type(c_ptr) :: phi0s
    type(c_ptr) :: offsets
    type(c_ptr) :: weights
    integer(c_int64_t) :: pixel_count
    integer(c_int64_t) :: quadrature
    integer(c_int64_t) :: aliases
    type(c_ptr) :: mmaxes
  end type

  type, bind(c) :: healfft_plan_desc
    integer(c_int32_t) :: struct_size = 0
    integer(c_int32_t) :: transform
    integer(c_int64_t) :: nside
    integer(c_int64_t) :: lmax
    integer(c_int64_t) :: mmax
    integer(c_int32_t) :: backend
    integer(c_int32_t) :: device
    integer(c_int32_t) :: precision
    integer(c_int32_t) :: field
    integer(c_int32_t) :: spin
    integer(c_int32_t) :: ordering
    integer(c_int32_t) :: alm_layout
    integer(c_int32_t) :: weights
    integer(c_int32_t) :: ring_norm
    integer(c_int32_t) :: ring_phase
    integer(c_int32_t) :: ring_strategy
    integer(c_int32_t) :: threads
    integer(c_int64_t) :: batch_hint
    type(c_ptr) :: rings
    integer(c_int64_t) :: ring_count
    type(c_ptr) :: orders
    integer(c_int64_t) :: order_count
    type(c_ptr) :: ring_weights
    type(c_ptr) :: grid
    real(c_double) :: tolerance
    integer(c_int64_t) :: arithmetic
    integer(c_int64_t) :: unchecked_analysis
    real(c_double) :: radius
  end type

  type, bind(c) :: healfft_call
    integer(c_int32_t) :: struct_size = 0
    integer(c_int32_t) :: flags
    integer(c_int64_t) :: batch
    integer(c_int64_t) :: in_stride
    integer(c_int64_t) :: out_stride
    integer(c_int64_t) :: iterations
    type(c_ptr) :: workspace
    integer(c_size_t) :: workspace_bytes
    type(c_ptr) :: pixel_factors
    type(c_ptr) :: l_factors
    type(c_ptr) :: points
  end type

  type, bind(c) :: healfft_host_array
    integer(c_int32_t) :: struct_size = 0
    integer(c_int32_t) :: number_type
    type(c_ptr) :: data
    integer(c_int64_t) :: count
    integer(c_int64_t) :: byte_stride
    integer(c_int32_t) :: is_complex
    integer(c_int32_t) :: swap_bytes
    type(c_ptr) :: mask
    real(c_double) :: fill
    integer(c_int64_t) :: rows
    integer(c_int64_t) :: row_byte_stride
    integer(c_int64_t) :: packed_type
  end type

  type, bind(c) :: healfft_solve_report
    integer(c_int64_t) :: iterations
    integer(c_int64_t) :: converged
    real(c_double) :: residual
    real(c_double) :: normal_residual
  end type

  type, bind(c) :: healfft_solve_options
    integer(c_int32_t) :: struct_size = 0
    integer(c_int32_t) :: warm_start
    integer(c_int64_t) :: max_iterations
    real(c_double) :: tolerance
    real(c_double) :: damping
    integer(c_int64_t) :: preconditioner
    type(c_funptr) :: monitor
    type(c_ptr) :: monitor_context
  end type

  type, bind(c) :: healfft_synalm_options
    integer(c_int32_t) :: struct_size = 0
    integer(c_int32_t) :: spectra_per_item
    integer(c_int64_t) :: seed
    integer(c_int64_t) :: first_item
  end type

  type, bind(c) :: healfft_coupling_form
    integer(c_int32_t) :: spectrum
    integer(c_int32_t) :: parity
    integer(c_int32_t) :: spin1
    integer(c_int32_t) :: spin2
    integer(c_int32_t) :: mask_spin1
    integer(c_int32_t) :: mask_spin2
    integer(c_int32_t) :: pure1
    integer(c_int32_t) :: pure2
  end type

  type, bind(c) :: healfft_coupling_desc
    integer(c_int32_t) :: struct_size = 0
    integer(c_int32_t) :: backend
    integer(c_int32_t) :: device
    integer(c_int32_t) :: threads
    integer(c_int64_t) :: precision
    integer(c_int64_t) :: row_lmax
    integer(c_int64_t) :: column_lmax
    integer(c_int64_t) :: spectrum_lmax
    integer(c_int64_t) :: spectrum_count
    type(c_ptr) :: forms
    integer(c_int64_t) :: form_count
    type(c_ptr) :: row_edges
    integer(c_int64_t) :: row_bin_count
    type(c_ptr) :: column_edges
    integer(c_int64_t) :: column_bin_count
  end type

  type, bind(c) :: healfft_ring
    integer(c_int64_t) :: first_pixel
    integer(c_int64_t) :: pixel_count
    real(c_double) :: theta
    real(c_double) :: phi0
  end type

  type, bind(c) :: healfft_shape
    integer(c_int64_t) :: components
    integer(c_int64_t) :: rows
    integer(c_int64_t) :: columns
    integer(c_int64_t) :: reals_per_element
  end type

  interface
    pure type(c_ptr) function c_healfft_status_string(status) bind(c, name="healfft_status_string")
      import
      integer(c_int32_t), value :: status
    end function

    pure type(c_ptr) function c_healfft_last_error() bind(c, name="healfft_last_error")
      import
    end function

    pure type(c_ptr) function c_healfft_version() bind(c, name="healfft_version")
      import
    end function

    subroutine healfft_grid_init(grid, size) bind(c)
      import
      type(healfft_grid), intent(out) :: grid
      integer(c_size_t), value :: size
    end subroutine

    subroutine healfft_plan_desc_init(desc, size) bind(c)
      import
      type(healfft_plan_desc), intent(out) :: desc
      integer(c_size_t), value :: size
    end subroutine

    integer(c_int32_t) function healfft_plan_create(desc, plan) bind(c)
      import
      type(healfft_plan_desc), intent(in) :: desc
      type(c_ptr), intent(out) :: plan
    end function

    subroutine healfft_plan_destroy(plan) bind(c)
      import
      type(c_ptr), value :: plan
    end subroutine

    integer(c_int32_t) function healfft_plan_query(plan, key, value) bind(c)
      import
      type(c_ptr), value :: plan
      integer(c_int32_t), value :: key
      integer(c_int64_t), intent(out) :: value
    end function

    subroutine healfft_call_init(call, size) bind(c)
      import
      type(healfft_call), intent(out) :: call
      integer(c_size_t), value :: size
    end subroutine

    integer(c_int32_t) function healfft_workspace_size(plan, call, bytes) bind(c)
      import
      type(c_ptr), value :: plan
      type(healfft_call), intent(in) :: call
      integer(c_size_t), intent(out) :: bytes
    end function

    integer(c_int32_t) function healfft_allocate(stream, plan, bytes, memory) bind(c)
      import
      type(c_ptr), value :: stream
      type(c_ptr), value :: plan
      integer(c_size_t), value :: bytes
      type(c_ptr), intent(out) :: memory
    end function

    integer(c_int32_t) function healfft_free(stream, plan, memory) bind(c)
      import
      type(c_ptr), value :: stream
      type(c_ptr), value :: plan
      type(c_ptr), value :: memory
    end function

    integer(c_int32_t) function healfft_wait(stream, plan) bind(c)
      import
      type(c_ptr), value :: stream
      type(c_ptr), value :: plan
    end function

    integer(c_int32_t) function healfft_copy(stream, plan, in, out, bytes) bind(c)
      import
      type(c_ptr), value :: stream
      type(c_ptr), value :: plan
      type(c_ptr), value :: in
      type(c_ptr), value :: out
      integer(c_size_t), value :: bytes
    end function

    subroutine healfft_host_array_init(array, size) bind(c)
      import
      type(healfft_host_array), intent(out) :: array
      integer(c_size_t), value :: size
    end subroutine

    integer(c_int32_t) function healfft_convert(stream, plan, in, out) bind(c)
      import
      type(c_ptr), value :: stream
      type(c_ptr), value :: plan
      type(healfft_host_array), intent(in) :: in
      type(c_ptr), value :: out
    end function

    integer(c_int32_t) function healfft_convert_back(stream, plan, in, out) bind(c)
      import
      type(c_ptr), value :: stream
      type(c_ptr), value :: plan
      type(c_ptr), value :: in
      type(healfft_host_array), intent(in), target :: out
    end function

    integer(c_int32_t) function healfft_forward(stream, plan, in, out, call) bind(c)
      import
      type(c_ptr), value :: stream
      type(c_ptr), value :: plan
      type(c_ptr), value :: in
      type(c_ptr), value :: out
      type(healfft_call), intent(in) :: call
    end function

    integer(c_int32_t) function healfft_inverse(stream, plan, in, out, call) bind(c)
      import
      type(c_ptr), value :: stream
      type(c_ptr), value :: plan
      type(c_ptr), value :: in
      type(c_ptr), value :: out
      type(healfft_call), intent(in) :: call
    end function

    integer(c_int32_t) function healfft_forward_adjoint(stream, plan, in, out, call) bind(c)
      import
      type(c_ptr), value :: stream
      type(c_ptr), value :: plan
      type(c_ptr), value :: in
      type(c_ptr), value :: out
      type(healfft_call), intent(in) :: call
    end function

    integer(c_int32_t) function healfft_inverse_adjoint(stream, plan, in, out, call) bind(c)
      import
      type(c_ptr), value :: stream
      type(c_ptr), value :: plan
      type(c_ptr), value :: in
      type(c_ptr), value :: out
      type(healfft_call), intent(in) :: call
    end function

    integer(c_int32_t) function healfft_check_analysis(desc, iterations) bind(c)
      import
      type(healfft_plan_desc), intent(in) :: desc
      integer(c_int64_t), value :: iterations
    end function

    subroutine healfft_solve_options_init(options, size) bind(c)
      import
      type(healfft_solve_options), intent(out) :: options
      integer(c_size_t), value :: size
    end subroutine

    integer(c_int32_t) function healfft_solve(stream, plan, map, alm, call, options, reports) bind(c)
      import
      type(c_ptr), value :: stream
      type(c_ptr), value :: plan
      type(c_ptr), value :: map
      type(c_ptr), value :: alm
      type(healfft_call), intent(in) :: call
      type(healfft_solve_options), intent(in), target :: options
      type(healfft_solve_report), intent(out) :: reports(*)
    end function

    integer(c_int32_t) function healfft_solve_workspace_size(plan, call, bytes) bind(c)
      import
      type(c_ptr), value :: plan
      type(healfft_call), intent(in) :: call
      integer(c_size_t), intent(out) :: bytes
    end function

    integer(c_int32_t) function healfft_points_size(plan, count, bytes, workspace_bytes) bind(c)
      import
      type(c_ptr), value :: plan
      integer(c_int64_t), value :: count
      integer(c_size_t), intent(out) :: bytes
      integer(c_size_t), intent(out) :: workspace_bytes
    end function

    integer(c_int32_t) function healfft_points_create(stream, plan, count, memory, bytes, points) bind(c)
      import
      type(c_ptr), value :: stream
      type(c_ptr), value :: plan
      integer(c_int64_t), value :: count
      type(c_ptr), value :: memory
      integer(c_size_t), value :: bytes
      type(c_ptr), intent(out) :: points
    end function

    integer(c_int32_t) function healfft_points_destroy(stream, points) bind(c)
      import
      type(c_ptr), value :: stream
      type(c_ptr), value :: points
    end function

    integer(c_int32_t) function healfft_points_set(stream, points, precision, positions, rotations, call) bind(c)
      import
      type(c_ptr), value :: stream
      type(c_ptr), value :: points
      integer(c_int32_t), value :: precision
      type(c_ptr), value :: positions
      type(c_ptr), value :: rotations
      type(healfft_call), intent(in) :: call
    end function

    integer(c_int32_t) function healfft_points_check(stream, points) bind(c)
      import
      type(c_ptr), value :: stream
      type(c_ptr), value :: points
    end function

    integer(c_int32_t) function healfft_points_format(plan, format) bind(c)
      import
      type(c_ptr), value :: plan
      integer(c_int64_t), intent(out) :: format
    end function

    integer(c_int32_t) function healfft_points_restore(points, format) bind(c)
      import
      type(c_ptr), value :: points
      integer(c_int64_t), value :: format
    end function

    integer(c_int32_t) function healfft_lens_points(stream, plan, potentials, points, call) bind(c)
      import
      type(c_ptr), value :: stream
      type(c_ptr), value :: plan
      type(c_ptr), value :: potentials
      type(c_ptr), value :: points
      type(healfft_call), intent(in) :: call
    end function

    integer(c_int32_t) function healfft_lens_workspace_size(plan, points, bytes) bind(c)
      import
      type(c_ptr), value :: plan
      type(c_ptr), value :: points
      integer(c_size_t), intent(out) :: bytes
    end function

    integer(c_int32_t) function healfft_deflect(stream, plan, deflection, positions, rotations, call) bind(c)
      import
      type(c_ptr), value :: stream
      type(c_ptr), value :: plan
      type(c_ptr), value :: deflection
      type(c_ptr), value :: positions
      type(c_ptr), value :: rotations
      type(healfft_call), intent(in) :: call
    end function

    integer(c_int32_t) function healfft_deflect_derivative(stream, plan, deflection, step, motion, call) bind(c)
      import
      type(c_ptr), value :: stream
      type(c_ptr), value :: plan
      type(c_ptr), value :: deflection
      type(c_ptr), value :: step
      type(c_ptr), value :: motion
      type(healfft_call), intent(in) :: call
    end function

    integer(c_int32_t) function healfft_deflect_derivative_adjoint(stream, plan, deflection, motion, step, call) &
        bind(c)
      import
      type(c_ptr), value :: stream
      type(c_ptr), value :: plan
      type(c_ptr), value :: deflection
      type(c_ptr), value :: motion
      type(c_ptr), value :: step
      type(healfft_call), intent(in) :: call
    end function

    integer(c_int32_t) function healfft_shift_spin(stream, plan, shift, in, out, call) bind(c)
      import
      type(c_ptr), value :: stream
      type(c_ptr), value :: plan
      integer(c_int32_t), value :: shift
      type(c_ptr), value :: in
      type(c_ptr), value :: out
      type(healfft_call), intent(in) :: call
    end function

    integer(c_int32_t) function healfft_rotate_values(stream, plan, spin, count, angles, in, out, call) bind(c)
      import
      type(c_ptr), value :: stream
      type(c_ptr), value :: plan
      integer(c_int32_t), value :: spin
      integer(c_int64_t), value :: count
      type(c_ptr), value :: angles
      type(c_ptr), value :: in
      type(c_ptr), value :: out
      type(healfft_call), intent(in) :: call
    end function

    integer(c_int32_t) function healfft_rotate_alm(stream, plan, psi, theta, phi, in, out, call) bind(c)
      import
      type(c_ptr), value :: stream
      type(c_ptr), value :: plan
      real(c_double), value :: psi
      real(c_double), value :: theta
      real(c_double), value :: phi
      type(c_ptr), value :: in
      type(c_ptr), value :: out
      type(healfft_call), intent(in) :: call
    end function

    integer(c_int32_t) function healfft_rotate_alm_indirect(stream, plan, psi, theta, phi, in, out, call) bind(c)
      import
      type(c_ptr), value :: stream
      type(c_ptr), value :: plan
      type(c_ptr), value :: psi
      type(c_ptr), value :: theta
      type(c_ptr), value :: phi
      type(c_ptr), value :: in
      type(c_ptr), value :: out
      type(healfft_call), intent(in) :: call
    end function

    integer(c_int32_t) function healfft_rotate_alm_indirect_adjoint(stream, plan, psi, theta, phi, in, out, call) &
        bind(c)
      import
      type(c_ptr), value :: stream
      type(c_ptr), value :: plan
      type(c_ptr), value :: psi
      type(c_ptr), value :: theta
      type(c_ptr), value :: phi
      type(c_ptr), value :: in
      type(c_ptr), value :: out
      type(healfft_call), intent(in) :: call
    end function

    integer(c_int32_t) function healfft_rotate_alm_derivative(stream, plan, x, y, z, in, out, call) bind(c)
      import
      type(c_ptr), value :: stream
      type(c_ptr), value :: plan
      real(c_double), value :: x
      real(c_double), value :: y
      real(c_double), value :: z
      type(c_ptr), value :: in
      type(c_ptr), value :: out
      type(healfft_call), intent(in) :: call
    end function

    integer(c_int32_t) function healfft_find_pixels(stream, plan, coordinates, precision, count, first, second, third, &
        pixels, first_bad, call) bind(c)
      import
      type(c_ptr), value :: stream
      type(c_ptr), value :: plan
      integer(c_int32_t), value :: coordinates
      integer(c_int32_t), value :: precision
      integer(c_int64_t), value :: count
      type(c_ptr), value :: first
      type(c_ptr), value :: second
      type(c_ptr), value :: third
      type(c_ptr), value :: pixels
      type(c_ptr), value :: first_bad
      type(healfft_call), intent(in) :: call
    end function

    integer(c_int32_t) function healfft_pixel_positions(stream, plan, coordinates, precision, count, pixels, first, &
        second, third, first_bad, call) bind(c)
      import
      type(c_ptr), value :: stream
      type(c_ptr), value :: plan
      integer(c_int32_t), value :: coordinates
      integer(c_int32_t), value :: precision
      integer(c_int64_t), value :: count
      type(c_ptr), value :: pixels
      type(c_ptr), value :: first
      type(c_ptr), value :: second
      type(c_ptr), value :: third
      type(c_ptr), value :: first_bad
      type(healfft_call), intent(in) :: call
    end function

    integer(c_int32_t) function healfft_interpolate(stream, plan, interpolation, coordinates, precision, count, first, &
        second, third, maps, values, first_bad, call) bind(c)
      import
      type(c_ptr), value :: stream
      type(c_ptr), value :: plan
      integer(c_int32_t), value :: interpolation
      integer(c_int32_t), value :: coordinates
      integer(c_int32_t), value :: precision
      integer(c_int64_t), value :: count
      type(c_ptr), value :: first
      type(c_ptr), value :: second
      type(c_ptr), value :: third
      type(c_ptr), value :: maps
      type(c_ptr), value :: values
      type(c_ptr), value :: first_bad
      type(healfft_call), intent(in) :: call
    end function

    integer(c_int32_t) function healfft_interpolate_adjoint(stream, plan, interpolation, coordinates, precision, &
        count, first, second, third, values, maps, first_bad, call) bind(c)
      import
      type(c_ptr), value :: stream
      type(c_ptr), value :: plan
      integer(c_int32_t), value :: interpolation
      integer(c_int32_t), value :: coordinates
      integer(c_int32_t), value :: precision
      integer(c_int64_t), value :: count
      type(c_ptr), value :: first
      type(c_ptr), value :: second
      type(c_ptr), value :: third
      type(c_ptr), value :: values
      type(c_ptr), value :: maps
      type(c_ptr), value :: first_bad
      type(healfft_call), intent(in) :: call
    end function

    integer(c_int32_t) function healfft_interpolate_workspace_size(plan, count, call, bytes) bind(c)
      import
      type(c_ptr), value :: plan
      integer(c_int64_t), value :: count
      type(healfft_call), intent(in) :: call
      integer(c_size_t), intent(out) :: bytes
    end function

    integer(c_int32_t) function healfft_rotate_map(stream, plan, matrix, in, out, call) bind(c)
      import
      type(c_ptr), value :: stream
      type(c_ptr), value :: plan
      type(c_ptr), value :: matrix
      type(c_ptr), value :: in
      type(c_ptr), value :: out
      type(healfft_call), intent(in) :: call
    end function

    integer(c_int32_t) function healfft_rotate_map_adjoint(stream, plan, matrix, in, out, call) bind(c)
      import
      type(c_ptr), value :: stream
      type(c_ptr), value :: plan
      type(c_ptr), value :: matrix
      type(c_ptr), value :: in
      type(c_ptr), value :: out
      type(healfft_call), intent(in) :: call
    end function

    integer(c_int32_t) function healfft_resize_map(stream, plan, in_nside, in_ordering, missing, power, in, out, call) &
        bind(c)
      import
      type(c_ptr), value :: stream
      type(c_ptr), value :: plan
      integer(c_int64_t), value :: in_nside
      integer(c_int32_t), value :: in_ordering
      integer(c_int32_t), value :: missing
      real(c_double), value :: power
      type(c_ptr), value :: in
      type(c_ptr), value :: out
      type(healfft_call), intent(in) :: call
    end function

    integer(c_int32_t) function healfft_fit_dipole(stream, plan, degree, cut, missing_value, maps, fit, call) bind(c)
      import
      type(c_ptr), value :: stream
      type(c_ptr), value :: plan
      integer(c_int32_t), value :: degree
      real(c_double), value :: cut
      real(c_double), value :: missing_value
      type(c_ptr), value :: maps
      type(c_ptr), value :: fit
      type(healfft_call), intent(in) :: call
    end function

    integer(c_int32_t) function healfft_remove_dipole(stream, plan, degree, cut, missing_value, in, out, fit, call) &
        bind(c)
      import
      type(c_ptr), value :: stream
      type(c_ptr), value :: plan
      integer(c_int32_t), value :: degree
      real(c_double), value :: cut
      real(c_double), value :: missing_value
      type(c_ptr), value :: in
      type(c_ptr), value :: out
      type(c_ptr), value :: fit
      type(healfft_call), intent(in) :: call
    end function

    integer(c_int32_t) function healfft_fit_dipole_adjoint(stream, plan, degree, cut, fit, maps, call) bind(c)
      import
      type(c_ptr), value :: stream
      type(c_ptr), value :: plan
      integer(c_int32_t), value :: degree
      real(c_double), value :: cut
      type(c_ptr), value :: fit
      type(c_ptr), value :: maps
      type(healfft_call), intent(in) :: call
    end function

    integer(c_int32_t) function healfft_remove_dipole_adjoint(stream, plan, degree, cut, in, out, call) bind(c)
      import
      type(c_ptr), value :: stream
      type(c_ptr), value :: plan
      integer(c_int32_t), value :: degree
      real(c_double), value :: cut
      type(c_ptr), value :: in
      type(c_ptr), value :: out
      type(healfft_call), intent(in) :: call
    end function

    integer(c_int32_t) function healfft_dipole_workspace_size(plan, call, bytes) bind(c)
      import
      type(c_ptr), value :: plan
      type(healfft_call), intent(in) :: call
      integer(c_size_t), intent(out) :: bytes
    end function

    integer(c_int32_t) function healfft_pixel_window(nside, lmax, windows) bind(c)
      import
      integer(c_int64_t), value :: nside
      integer(c_int64_t), value :: lmax
      real(c_double), intent(out) :: windows(*)
    end function

    integer(c_int32_t) function healfft_alm2cl(stream, plan, alm, other, cl, call) bind(c)
      import
      type(c_ptr), value :: stream
      type(c_ptr), value :: plan
      type(c_ptr), value :: alm
      type(c_ptr), value :: other
      type(c_ptr), value :: cl
      type(healfft_call), intent(in) :: call
    end function

    integer(c_int32_t) function healfft_almxfl(stream, plan, in, fl, out, call) bind(c)
      import
      type(c_ptr), value :: stream
      type(c_ptr), value :: plan
      type(c_ptr), value :: in
      type(c_ptr), value :: fl
      type(c_ptr), value :: out
      type(healfft_call), intent(in) :: call
    end function

    integer(c_int32_t) function healfft_laplacian(stream, plan, power, in, out, call) bind(c)
      import
      type(c_ptr), value :: stream
      type(c_ptr), value :: plan
      integer(c_int32_t), value :: power
      type(c_ptr), value :: in
      type(c_ptr), value :: out
      type(healfft_call), intent(in) :: call
    end function

    integer(c_int32_t) function healfft_resize_alm(stream, plan, in_lmax, in_mmax, in, out, call) bind(c)
      import
      type(c_ptr), value :: stream
      type(c_ptr), value :: plan
      integer(c_int64_t), value :: in_lmax
      integer(c_int64_t), value :: in_mmax
      type(c_ptr), value :: in
      type(c_ptr), value :: out
      type(healfft_call), intent(in) :: call
    end function

    integer(c_int32_t) function healfft_gauss_beam(stream, plan, fwhm, beam, call) bind(c)
      import
      type(c_ptr), value :: stream
      type(c_ptr), value :: plan
      real(c_double), value :: fwhm
      type(c_ptr), value :: beam
      type(healfft_call), intent(in) :: call
    end function

    subroutine healfft_synalm_options_init(options, size) bind(c)
      import
      type(healfft_synalm_options), intent(out) :: options
      integer(c_size_t), value :: size
    end subroutine

    integer(c_int32_t) function healfft_synalm(stream, plan, cl, alm, call, options, status) bind(c)
      import
      type(c_ptr), value :: stream
      type(c_ptr), value :: plan
      type(c_ptr), value :: cl
      type(c_ptr), value :: alm
      type(healfft_call), intent(in) :: call
      type(healfft_synalm_options), intent(in) :: options
      type(c_ptr), value :: status
    end function

    integer(c_int32_t) function healfft_cross_spectra(stream, plan, fields, alm, other, spectra, call) bind(c)
      import
      type(c_ptr), value :: stream
      type(c_ptr), value :: plan
      integer(c_int64_t), value :: fields
      type(c_ptr), value :: alm
      type(c_ptr), value :: other
      type(c_ptr), value :: spectra
      type(healfft_call), intent(in) :: call
    end function

    integer(c_int32_t) function healfft_cross_spectra_adjoint(stream, plan, fields, spectra, other, alm, call) bind(c)
      import
      type(c_ptr), value :: stream
      type(c_ptr), value :: plan
      integer(c_int64_t), value :: fields
      type(c_ptr), value :: spectra
      type(c_ptr), value :: other
      type(c_ptr), value :: alm
      type(healfft_call), intent(in) :: call
    end function

    integer(c_int32_t) function healfft_draw_fields(stream, plan, fields, covariance, alm, call, options, status) &
        bind(c)
      import
      type(c_ptr), value :: stream
      type(c_ptr), value :: plan
      integer(c_int64_t), value :: fields
      type(c_ptr), value :: covariance
      type(c_ptr), value :: alm
      type(healfft_call), intent(in) :: call
      type(healfft_synalm_options), intent(in) :: options
      type(c_ptr), value :: status
    end function

    integer(c_int32_t) function healfft_draw_fields_workspace_size(plan, fields, call, options, bytes) bind(c)
      import
      type(c_ptr), value :: plan
      integer(c_int64_t), value :: fields
      type(healfft_call), intent(in) :: call
      type(healfft_synalm_options), intent(in) :: options
      integer(c_size_t), intent(out) :: bytes
    end function

    integer(c_int32_t) function healfft_factor_covariance(stream, plan, fields, covariance, factors, status, call) &
        bind(c)
      import
      type(c_ptr), value :: stream
      type(c_ptr), value :: plan
      integer(c_int64_t), value :: fields
      type(c_ptr), value :: covariance
      type(c_ptr), value :: factors
      type(c_ptr), value :: status
      type(healfft_call), intent(in) :: call
    end function

    integer(c_int32_t) function healfft_draw_unit_fields(stream, plan, fields, keys, alm, call) bind(c)
      import
      type(c_ptr), value :: stream
      type(c_ptr), value :: plan
      integer(c_int64_t), value :: fields
      type(c_ptr), value :: keys
      type(c_ptr), value :: alm
      type(healfft_call), intent(in) :: call
    end function

    integer(c_int32_t) function healfft_mix_fields(stream, plan, fields, matrices, in, out, call) bind(c)
      import
      type(c_ptr), value :: stream
      type(c_ptr), value :: plan
      integer(c_int64_t), value :: fields
      type(c_ptr), value :: matrices
      type(c_ptr), value :: in
      type(c_ptr), value :: out
      type(healfft_call), intent(in) :: call
    end function

    integer(c_int32_t) function healfft_mix_fields_adjoint(stream, plan, fields, matrices, in, out, call) bind(c)
      import
      type(c_ptr), value :: stream
      type(c_ptr), value :: plan
      integer(c_int64_t), value :: fields
      type(c_ptr), value :: matrices
      type(c_ptr), value :: in
      type(c_ptr), value :: out
      type(healfft_call), intent(in) :: call
    end function

    integer(c_int32_t) function healfft_reorder_between(stream, plan, in_ordering, out_ordering, in, out, call) &
        bind(c)
      import
      type(c_ptr), value :: stream
      type(c_ptr), value :: plan
      integer(c_int32_t), value :: in_ordering
      integer(c_int32_t), value :: out_ordering
      type(c_ptr), value :: in
      type(c_ptr), value :: out
      type(healfft_call), intent(in) :: call
    end function

    integer(c_int32_t) function healfft_reorder(stream, plan, out_ordering, in, out, call) bind(c)
      import
      type(c_ptr), value :: stream
      type(c_ptr), value :: plan
      integer(c_int32_t), value :: out_ordering
      type(c_ptr), value :: in
      type(c_ptr), value :: out
      type(healfft_call), intent(in) :: call
    end function

    integer(c_int32_t) function healfft_ring_reduce(stream, plan, statistic, skip_unseen, map, out, call) bind(c)
      import
      type(c_ptr), value :: stream
      type(c_ptr), value :: plan
      integer(c_int32_t), value :: statistic
      integer(c_int32_t), value :: skip_unseen
      type(c_ptr), value :: map
      type(c_ptr), value :: out
      type(healfft_call), intent(in) :: call
    end function

    integer(c_int32_t) function healfft_mark_unseen(stream, plan, map, out, mask, call) bind(c)
      import
      type(c_ptr), value :: stream
      type(c_ptr), value :: plan
      type(c_ptr), value :: map
      type(c_ptr), value :: out
      type(c_ptr), value :: mask
      type(healfft_call), intent(in) :: call
    end function

    integer(c_int32_t) function healfft_expand_pixel_weights(stream, plan, table, factors, call) bind(c)
      import
      type(c_ptr), value :: stream
      type(c_ptr), value :: plan
      type(c_ptr), value :: table
      type(c_ptr), value :: factors
      type(healfft_call), intent(in) :: call
    end function

    integer(c_int32_t) function healfft_apodize(stream, plan, taper, radius, in, out, call) bind(c)
      import
      type(c_ptr), value :: stream
      type(c_ptr), value :: plan
      integer(c_int32_t), value :: taper
      real(c_double), value :: radius
      type(c_ptr), value :: in
      type(c_ptr), value :: out
      type(healfft_call), intent(in) :: call
    end function

    integer(c_int32_t) function healfft_apodize_workspace_size(plan, call, bytes) bind(c)
      import
      type(c_ptr), value :: plan
      type(healfft_call), intent(in) :: call
      integer(c_size_t), intent(out) :: bytes
    end function

    subroutine healfft_coupling_desc_init(desc, size) bind(c)
      import
      type(healfft_coupling_desc), intent(out) :: desc
      integer(c_size_t), value :: size
    end subroutine

    integer(c_int32_t) function healfft_coupling_plan_create(desc, plan) bind(c)
      import
      type(healfft_coupling_desc), intent(in) :: desc
      type(c_ptr), intent(out) :: plan
    end function

    integer(c_int32_t) function healfft_coupling_matrices(stream, plan, spectra, row_factors, column_factors, &
        matrices, call) bind(c)
      import
      type(c_ptr), value :: stream
      type(c_ptr), value :: plan
      type(c_ptr), value :: spectra
      type(c_ptr), value :: row_factors
      type(c_ptr), value :: column_factors
      type(c_ptr), value :: matrices
      type(healfft_call), intent(in) :: call
    end function

    integer(c_int32_t) function healfft_pixel_count(nside, count) bind(c)
      import
      integer(c_int64_t), value :: nside
      integer(c_int64_t), intent(out) :: count
    end function

    integer(c_int32_t) function healfft_ring_info(nside, ring, info) bind(c)
      import
      integer(c_int64_t), value :: nside
      integer(c_int64_t), value :: ring
      type(healfft_ring), intent(out) :: info
    end function

    integer(c_int32_t) function healfft_grid_pixel_count(grid, count) bind(c)
      import
      type(healfft_grid), intent(in) :: grid
      integer(c_int64_t), intent(out) :: count
    end function

    integer(c_int32_t) function healfft_grid_rings(grid, rings, weights) bind(c)
      import
      type(healfft_grid), intent(in) :: grid
      type(healfft_ring), intent(out) :: rings(*)
      type(c_ptr), value :: weights
    end function

    integer(c_int32_t) function healfft_ring_to_nested(nside, ring_pixel, nested_pixel) bind(c)
      import
      integer(c_int64_t), value :: nside
      integer(c_int64_t), value :: ring_pixel
      integer(c_int64_t), intent(out) :: nested_pixel
    end function

    integer(c_int32_t) function healfft_nested_to_ring(nside, nested_pixel, ring_pixel) bind(c)
      import
      integer(c_int64_t), value :: nside
      integer(c_int64_t), value :: nested_pixel
      integer(c_int64_t), intent(out) :: ring_pixel
    end function

    integer(c_int32_t) function healfft_reorder_pixel(nside, in_ordering, out_ordering, in_pixel, out_pixel) bind(c)
      import
      integer(c_int64_t), value :: nside
      integer(c_int32_t), value :: in_ordering
      integer(c_int32_t), value :: out_ordering
      integer(c_int64_t), value :: in_pixel
      integer(c_int64_t), intent(out) :: out_pixel
    end function

    integer(c_int32_t) function healfft_ring_weights(nside, weights) bind(c)
      import
      integer(c_int64_t), value :: nside
      real(c_double), intent(out) :: weights(*)
    end function

    integer(c_int32_t) function healfft_alm_count(desc, count) bind(c)
      import
      type(healfft_plan_desc), intent(in) :: desc
      integer(c_int64_t), intent(out) :: count
    end function

    integer(c_int32_t) function healfft_alm_index(desc, l, m, index) bind(c)
      import
      type(healfft_plan_desc), intent(in) :: desc
      integer(c_int64_t), value :: l
      integer(c_int64_t), value :: m
      integer(c_int64_t), intent(out) :: index
    end function

    integer(c_int32_t) function healfft_array_shape(desc, array, shape) bind(c)
      import
      type(healfft_plan_desc), intent(in) :: desc
      integer(c_int32_t), value :: array
      type(healfft_shape), intent(out) :: shape
    end function

    integer(c_int32_t) function healfft_backend_available(backend) bind(c)
      import
      integer(c_int32_t), value :: backend
    end function

    integer(c_int32_t) function healfft_cuda_query(key, value) bind(c)
      import
      integer(c_int32_t), value :: key
      integer(c_int64_t), intent(out) :: value
    end function

    integer(c_int32_t) function healfft_device_query(device, key, value) bind(c)
      import
      integer(c_int32_t), value :: device
      integer(c_int32_t), value :: key
      integer(c_int64_t), intent(out) :: value
    end function

    integer(c_int32_t) function healfft_stream_query(stream, key, value) bind(c)
      import
      type(c_ptr), value :: stream
      integer(c_int32_t), value :: key
      integer(c_int64_t), intent(out) :: value
    end function

    integer(c_int32_t) function healfft_device_name(device, name) bind(c)
      import
      integer(c_int32_t), value :: device
      type(c_ptr), intent(out) :: name
    end function

    integer(c_int32_t) function healfft_cufft_path(path) bind(c)
      import
      type(c_ptr), intent(out) :: path
    end function
  end interface

contains

  function healfft_status_string(status) result(text)
    integer(c_int32_t), intent(in) :: status
    character(c_strlen(c_healfft_status_string(status))) :: text
    call copy_text(c_healfft_status_string(status), text)
  end function

  function healfft_last_error() result(text)
    character(c_strlen(c_healfft_last_error())) :: text
    call copy_text(c_healfft_last_error(), text)
  end function

  function healfft_version() result(text)
    character(c_strlen(c_healfft_version())) :: text
    call copy_text(c_healfft_version(), text)
  end function

  type(healfft_grid) function healfft_grid_of(kind, ring_count, ring_length) result(grid)
    integer(c_int32_t), intent(in) :: kind
    integer(c_int), intent(in) :: ring_count
    integer(c_int), intent(in) :: ring_length
    call healfft_grid_init(grid, c_sizeof(grid))
    grid%kind = kind
    grid%ring_count = ring_count
    grid%ring_length = ring_length
  end function

  type(healfft_plan_desc) function healfft_sht_desc(nside, lmax) result(desc)
    integer(c_int), intent(in) :: nside
    integer(c_int), intent(in) :: lmax
    call healfft_plan_desc_init(desc, c_sizeof(desc))
    desc%nside = nside
    desc%lmax = lmax
  end function

  type(healfft_plan_desc) function healfft_ring_fft_desc(nside, mmax) result(desc)
    integer(c_int), intent(in) :: nside
    integer(c_int), intent(in) :: mmax
    desc = healfft_sht_desc(nside, 0)
    desc%transform = HEALFFT_TRANSFORM_RING_FFT
    desc%mmax = mmax
  end function

  type(healfft_plan_desc) function healfft_grid_sht_desc(grid, lmax) result(desc)
    type(healfft_grid), pointer, intent(in) :: grid
    integer(c_int), intent(in) :: lmax
    desc = healfft_sht_desc(0, lmax)
    desc%grid = c_loc(grid)
  end function

  type(healfft_plan_desc) function healfft_points_desc(lmax, tolerance) result(desc)
    integer(c_int), intent(in) :: lmax
    real(c_double), intent(in) :: tolerance
    desc = healfft_sht_desc(0, lmax)
    desc%transform = HEALFFT_TRANSFORM_POINTS
    desc%tolerance = tolerance
  end function

  type(healfft_plan_desc) function healfft_rotation_desc(lmax) result(desc)
    integer(c_int), intent(in) :: lmax
    desc = healfft_sht_desc(0, lmax)
    desc%transform = HEALFFT_TRANSFORM_ROTATION
  end function

  type(healfft_call) function healfft_default_call() result(call)
    call healfft_call_init(call, c_sizeof(call))
  end function

  type(healfft_host_array) function healfft_host_array_of(number_type, data, count) result(array)
    integer(c_int32_t), intent(in) :: number_type
    type(c_ptr), value :: data
    integer(c_int64_t), intent(in) :: count
    call healfft_host_array_init(array, c_sizeof(array))
    array%number_type = number_type
    array%data = data
    array%count = count
  end function

  type(healfft_solve_options) function healfft_default_solve_options() result(options)
    call healfft_solve_options_init(options, c_sizeof(options))
  end function

  type(healfft_synalm_options) function healfft_default_synalm_options() result(options)
    call healfft_synalm_options_init(options, c_sizeof(options))
  end function

  type(healfft_coupling_desc) function healfft_coupling_desc_of(lmax, spectrum_lmax, forms, form_count) result(desc)
    integer(c_int), intent(in) :: lmax
    integer(c_int), intent(in) :: spectrum_lmax
    type(healfft_coupling_form), pointer, intent(in), contiguous :: forms(:)
    integer(c_int), intent(in) :: form_count
    call healfft_coupling_desc_init(desc, c_sizeof(desc))
    desc%row_lmax = lmax
    desc%column_lmax = lmax
    desc%spectrum_lmax = spectrum_lmax
    desc%forms = c_loc(forms)
    desc%form_count = form_count
  end function
end module
