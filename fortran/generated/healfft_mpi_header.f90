! Generated from healfft_mpi.h by ./dev generate.
module healfft_mpi_header
  use healfft_header
  implicit none

  integer(c_int32_t), parameter :: HEALFFT_MPI_EXCHANGE_AUTO = 0
  integer(c_int32_t), parameter :: HEALFFT_MPI_EXCHANGE_DIRECT = 1
  integer(c_int32_t), parameter :: HEALFFT_MPI_EXCHANGE_STAGED = 2

  integer(c_int32_t), parameter :: HEALFFT_MPI_THIS_RANK = -1

  integer(c_int32_t), parameter :: HEALFFT_MPI_QUERY_RING_COUNT = 1000
  integer(c_int32_t), parameter :: HEALFFT_MPI_QUERY_ORDER_COUNT = 1001
  integer(c_int32_t), parameter :: HEALFFT_MPI_QUERY_PIXEL_COUNT = 1002
  integer(c_int32_t), parameter :: HEALFFT_MPI_QUERY_ALM_COUNT = 1003
  integer(c_int32_t), parameter :: HEALFFT_MPI_QUERY_SENT_BYTES = 1004
  integer(c_int32_t), parameter :: HEALFFT_MPI_QUERY_RECEIVED_BYTES = 1005
  integer(c_int32_t), parameter :: HEALFFT_MPI_QUERY_EXCHANGE = 1006
  integer(c_int32_t), parameter :: HEALFFT_MPI_QUERY_STAGING_BYTES = 1007
  integer(c_int32_t), parameter :: HEALFFT_MPI_QUERY_ITEMS_PER_PASS = 1008

  type, bind(c) :: healfft_mpi_options
    integer(c_int32_t) :: struct_size = 0
    integer(c_int32_t) :: exchange
    type(c_ptr) :: rings
    integer(c_int64_t) :: ring_count
    type(c_ptr) :: orders
    integer(c_int64_t) :: order_count
  end type

  interface
    subroutine healfft_mpi_options_init(options, size) bind(c)
      import
      type(healfft_mpi_options), intent(out) :: options
      integer(c_size_t), value :: size
    end subroutine

    integer(c_int32_t) function healfft_mpi_plan_create_fortran(comm, desc, options, plan) bind(c)
      import
      integer(c_int64_t), value :: comm
      type(healfft_plan_desc), intent(in) :: desc
      type(healfft_mpi_options), intent(in) :: options
      type(c_ptr), intent(out) :: plan
    end function

    subroutine healfft_mpi_plan_destroy(plan) bind(c)
      import
      type(c_ptr), value :: plan
    end subroutine

    integer(c_int32_t) function healfft_mpi_plan_query(plan, rank, key, value) bind(c)
      import
      type(c_ptr), value :: plan
      integer(c_int32_t), value :: rank
      integer(c_int32_t), value :: key
      integer(c_int64_t), intent(out) :: value
    end function

    integer(c_int32_t) function healfft_mpi_plan_rings(plan, rank, rings, capacity) bind(c)
      import
      type(c_ptr), value :: plan
      integer(c_int32_t), value :: rank
      integer(c_int64_t), intent(out) :: rings(*)
      integer(c_int64_t), value :: capacity
    end function

    integer(c_int32_t) function healfft_mpi_plan_orders(plan, rank, orders, capacity) bind(c)
      import
      type(c_ptr), value :: plan
      integer(c_int32_t), value :: rank
      integer(c_int64_t), intent(out) :: orders(*)
      integer(c_int64_t), value :: capacity
    end function

    integer(c_int32_t) function healfft_mpi_plan_pixel_indices(plan, rank, indices, capacity) bind(c)
      import
      type(c_ptr), value :: plan
      integer(c_int32_t), value :: rank
      integer(c_int64_t), intent(out) :: indices(*)
      integer(c_int64_t), value :: capacity
    end function

    integer(c_int32_t) function healfft_mpi_plan_alm_indices(plan, rank, indices, capacity) bind(c)
      import
      type(c_ptr), value :: plan
      integer(c_int32_t), value :: rank
      integer(c_int64_t), intent(out) :: indices(*)
      integer(c_int64_t), value :: capacity
    end function

    integer(c_int32_t) function healfft_mpi_workspace_size(plan, call, bytes) bind(c)
      import
      type(c_ptr), value :: plan
      type(healfft_call), intent(in) :: call
      integer(c_size_t), intent(out) :: bytes
    end function

    integer(c_int32_t) function healfft_mpi_forward(stream, plan, in, out, call) bind(c)
      import
      type(c_ptr), value :: stream
      type(c_ptr), value :: plan
      type(c_ptr), value :: in
      type(c_ptr), value :: out
      type(healfft_call), intent(in) :: call
    end function

    integer(c_int32_t) function healfft_mpi_inverse(stream, plan, in, out, call) bind(c)
      import
      type(c_ptr), value :: stream
      type(c_ptr), value :: plan
      type(c_ptr), value :: in
      type(c_ptr), value :: out
      type(healfft_call), intent(in) :: call
    end function

    integer(c_int32_t) function healfft_mpi_forward_adjoint(stream, plan, in, out, call) bind(c)
      import
      type(c_ptr), value :: stream
      type(c_ptr), value :: plan
      type(c_ptr), value :: in
      type(c_ptr), value :: out
      type(healfft_call), intent(in) :: call
    end function

    integer(c_int32_t) function healfft_mpi_inverse_adjoint(stream, plan, in, out, call) bind(c)
      import
      type(c_ptr), value :: stream
      type(c_ptr), value :: plan
      type(c_ptr), value :: in
      type(c_ptr), value :: out
      type(healfft_call), intent(in) :: call
    end function

    integer(c_int32_t) function healfft_mpi_solve(stream, plan, map, alm, call, options, reports) bind(c)
      import
      type(c_ptr), value :: stream
      type(c_ptr), value :: plan
      type(c_ptr), value :: map
      type(c_ptr), value :: alm
      type(healfft_call), intent(in) :: call
      type(healfft_solve_options), intent(in), target :: options
      type(healfft_solve_report), intent(out) :: reports(*)
    end function

    integer(c_int32_t) function healfft_mpi_solve_workspace_size(plan, call, bytes) bind(c)
      import
      type(c_ptr), value :: plan
      type(healfft_call), intent(in) :: call
      integer(c_size_t), intent(out) :: bytes
    end function

    integer(c_int32_t) function healfft_mpi_alm2cl(stream, plan, alm, other, cl, call) bind(c)
      import
      type(c_ptr), value :: stream
      type(c_ptr), value :: plan
      type(c_ptr), value :: alm
      type(c_ptr), value :: other
      type(c_ptr), value :: cl
      type(healfft_call), intent(in) :: call
    end function

    integer(c_int32_t) function healfft_mpi_scatter_map(stream, plan, root, whole, share, call) bind(c)
      import
      type(c_ptr), value :: stream
      type(c_ptr), value :: plan
      integer(c_int32_t), value :: root
      type(c_ptr), value :: whole
      type(c_ptr), value :: share
      type(healfft_call), intent(in) :: call
    end function

    integer(c_int32_t) function healfft_mpi_gather_map(stream, plan, root, share, whole, call) bind(c)
      import
      type(c_ptr), value :: stream
      type(c_ptr), value :: plan
      integer(c_int32_t), value :: root
      type(c_ptr), value :: share
      type(c_ptr), value :: whole
      type(healfft_call), intent(in) :: call
    end function

    integer(c_int32_t) function healfft_mpi_scatter_alm(stream, plan, root, whole, share, call) bind(c)
      import
      type(c_ptr), value :: stream
      type(c_ptr), value :: plan
      integer(c_int32_t), value :: root
      type(c_ptr), value :: whole
      type(c_ptr), value :: share
      type(healfft_call), intent(in) :: call
    end function

    integer(c_int32_t) function healfft_mpi_gather_alm(stream, plan, root, share, whole, call) bind(c)
      import
      type(c_ptr), value :: stream
      type(c_ptr), value :: plan
      integer(c_int32_t), value :: root
      type(c_ptr), value :: share
      type(c_ptr), value :: whole
      type(healfft_call), intent(in) :: call
    end function
  end interface

contains

  type(healfft_mpi_options) function healfft_mpi_default_options() result(options)
    call healfft_mpi_options_init(options, c_sizeof(options))
  end function
end module
