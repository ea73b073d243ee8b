! The module healfft at work: these run each way of passing an argument.
module api_test
  use checks
  use direct_sums
  use healfft
  implicit none
  private
  public :: test_api

  integer, parameter :: nside = 4, npix = 12 * nside**2, lmax = 6, nalm = (lmax + 1) * (lmax + 2) / 2
  real(dp), parameter :: tolerance = 2e-14_dp

contains

  subroutine test_api()
    call test_strings()
    call test_four_operators()
    call test_dense_layout()
    call test_plan_memory()
    call test_solver_and_monitor()
    call test_grid()
    call test_winds()
    call test_points_and_rotation()
    call test_correlated_fields()
    call test_indices()
  end subroutine

  type(c_ptr) function plan_of(given) result(plan)
    type(healfft_plan_desc), intent(in) :: given
    type(healfft_plan_desc) :: desc
    desc = given
    desc%backend = backend
    call healfft_check(healfft_plan_create(desc, plan))
  end function

  type(healfft_call) function on_host()
    on_host = healfft_default_call()
    on_host%flags = HEALFFT_HOST_ARRAYS
  end function

  function m_major(alm)
    complex(dp), intent(in) :: alm(:, 0:, 0:)
    complex(dp) :: m_major(nalm)
    integer :: m
    m_major = [(alm(1, m:, m), m=0, lmax)]
  end function

  subroutine test_strings()
    character(kind=c_char), target :: c_text(4) = ["a", "b", c_null_char, "c"]
    type(healfft_plan_desc) :: only_declared
    character(:), allocatable :: text
    type(c_ptr) :: plan
    integer(c_int32_t) :: status
    status = healfft_plan_create(healfft_sht_desc(-3, 4), plan)
    call expect(status == HEALFFT_ERROR_INVALID_ARGUMENT, "a bad nside is refused")
    text = healfft_last_error()
    call expect(text//"." == "nside = -3 is outside 1 ... 32768.", "the whole message, and no more: "//text)
    status = healfft_plan_create(only_declared, plan)
    call expect_text(healfft_last_error(), "struct_size = 0")
    call expect_text(healfft_status_string(status), "nvalid argument")
    text = healfft_version()
    call expect(len(text) >= 5 .and. verify(text, "0123456789.") == 0, "the version")
    call expect(healfft_text(c_loc(c_text))//"." == "ab.", "a text at an address")
  end subroutine

  ! These are libsharp's jobs YtW, Yt, Y and WY.
  subroutine test_four_operators()
    type(sphere) :: on
    type(healfft_plan_desc) :: desc
    real(dp), target :: map(npix, 1), excess(2 * nside)
    complex(dp), target :: alm(nalm)
    complex(dp) :: expected(1, 0:lmax, 0:lmax)
    real(dp) :: weights(npix)
    type(c_ptr) :: plan
    on = sphere_of(nside, lmax, lmax)
    call healfft_check(healfft_ring_weights(int(nside, c_int64_t), excess))
    weights = 1 + excess(on%ring_from_pole)
    desc = healfft_sht_desc(nside, lmax)
    desc%weights = HEALFFT_WEIGHTS_RING
    desc%ring_weights = c_loc(excess)
    plan = plan_of(desc)
    map(:, 1) = noise(npix)
    call healfft_check(healfft_forward(c_null_ptr, plan, c_loc(map), c_loc(alm), on_host()))
    call expect_close(alm, m_major(analysis(on, map, weights)), tolerance, "forward")
    call healfft_check(healfft_inverse_adjoint(c_null_ptr, plan, c_loc(map), c_loc(alm), on_host()))
    expected = analysis(on, map, spread(npix / (4 * pi), 1, npix))
    call expect_close(alm, m_major(expected), tolerance, "inverse_adjoint")
    call healfft_check(healfft_inverse(c_null_ptr, plan, c_loc(alm), c_loc(map), on_host()))
    call expect_close([map], [synthesis(on, expected)], tolerance, "inverse")
    call healfft_check(healfft_forward_adjoint(c_null_ptr, plan, c_loc(alm), c_loc(map), on_host()))
    call expect_close([map], 4 * pi / npix * weights * [synthesis(on, expected)], tolerance, "forward_adjoint")
    call healfft_plan_destroy(plan)
  end subroutine

  ! DENSE is alm(m, l, component), the reverse of HEALPix's order.
  subroutine test_dense_layout()
    integer, parameter :: mmax = 4
    type(healfft_plan_desc) :: desc
    real(dp), target :: map(npix, 3)
    complex(dp), target :: dense(0:mmax, 0:lmax, 3)
    type(c_ptr) :: plan
    desc = healfft_sht_desc(nside, lmax)
    desc%mmax = mmax
    desc%field = HEALFFT_FIELD_TQU
    desc%spin = 2
    desc%alm_layout = HEALFFT_ALM_DENSE
    plan = plan_of(desc)
    map = reshape(noise(size(map)), shape(map))
    call healfft_check(healfft_forward(c_null_ptr, plan, c_loc(map), c_loc(dense), on_host()))
    call expect_close([reshape(dense, [3, lmax + 1, mmax + 1], order=[3, 2, 1])], &
                      [analysis(sphere_of(nside, lmax, mmax), map, spread(1.0_dp, 1, npix))], tolerance, "DENSE")
    call healfft_plan_destroy(plan)
  end subroutine

  ! Integers go up, and only a spectrum comes back.
  subroutine test_plan_memory()
    integer(c_int16_t), target :: threes(npix)
    real(dp), target :: cl(0:lmax)
    type(healfft_call) :: call
    type(healfft_host_array) :: numbers
    type(c_ptr) :: plan, map, alm, spectrum
    integer(c_int64_t) :: bytes, chosen
    threes = 3
    plan = plan_of(healfft_sht_desc(nside, lmax))
    call healfft_check(healfft_plan_query(plan, HEALFFT_QUERY_BACKEND, chosen))
    call healfft_check(healfft_plan_query(plan, HEALFFT_QUERY_FORWARD_OUT_BYTES, bytes))
    call expect(chosen == backend .and. bytes == 16 * nalm, "the queries")
    call = healfft_default_call()
    call healfft_check(healfft_workspace_size(plan, call, call%workspace_bytes))
    call healfft_check(healfft_allocate(c_null_ptr, plan, call%workspace_bytes, call%workspace))
    call healfft_check(healfft_allocate(c_null_ptr, plan, npix * c_sizeof(pi), map))
    call healfft_check(healfft_allocate(c_null_ptr, plan, int(bytes, c_size_t), alm))
    call healfft_check(healfft_allocate(c_null_ptr, plan, c_sizeof(cl), spectrum))
    numbers = healfft_host_array_of(HEALFFT_NUMBER_I16, c_loc(threes), size(threes, kind=c_int64_t))
    call healfft_check(healfft_convert(c_null_ptr, plan, numbers, map))
    call healfft_check(healfft_forward(c_null_ptr, plan, map, alm, call))
    call healfft_check(healfft_alm2cl(c_null_ptr, plan, alm, c_null_ptr, spectrum, healfft_default_call()))
    call healfft_check(healfft_copy(c_null_ptr, plan, spectrum, c_loc(cl), c_sizeof(cl)))
    call expect_close(cl(0:1), [36 * pi, 0.0_dp], tolerance, "the spectrum of a constant")
    call healfft_check(healfft_free(c_null_ptr, plan, call%workspace))
    call healfft_check(healfft_free(c_null_ptr, plan, map))
    call healfft_check(healfft_free(c_null_ptr, plan, alm))
    call healfft_check(healfft_free(c_null_ptr, plan, spectrum))
    call healfft_plan_destroy(plan)
  end subroutine

  integer(c_int32_t) function note_iterations(context, item, so_far) bind(c)
    type(c_ptr), value :: context
    integer(c_int64_t), value :: item
    type(healfft_solve_report), intent(in) :: so_far
    integer(c_int64_t), pointer :: noted(:)
    call c_f_pointer(context, noted, [2])
    noted(item + 1) = so_far%iterations
    note_iterations = 0
  end function

  subroutine test_solver_and_monitor()
    procedure(healfft_solve_monitor), pointer :: monitor
    real(dp), target :: cl(0:lmax), maps(npix, 2)
    complex(dp), target :: drawn(nalm, 2), solved(nalm, 2)
    integer(c_int64_t), target :: noted(2)
    type(healfft_synalm_options) :: draw
    type(healfft_solve_options) :: options
    type(healfft_solve_report) :: reports(2)
    type(healfft_call) :: call
    type(c_ptr) :: plan
    plan = plan_of(healfft_sht_desc(nside, lmax))
    call = on_host()
    call%batch = 2
    cl = 1
    draw = healfft_default_synalm_options()
    draw%seed = -1
    call healfft_check(healfft_synalm(c_null_ptr, plan, c_loc(cl), c_loc(drawn), call, draw, c_null_ptr))
    call healfft_check(healfft_inverse(c_null_ptr, plan, c_loc(drawn), c_loc(maps), call))
    monitor => note_iterations
    options = healfft_default_solve_options()
    options%tolerance = 1e-13_dp
    options%monitor = c_funloc(monitor)
    options%monitor_context = c_loc(noted)
    noted = -1
    call healfft_check(healfft_solve(c_null_ptr, plan, c_loc(maps), c_loc(solved), call, options, reports))
    call expect(all(noted == reports%iterations .and. noted > 1 .and. reports%converged == 1), "the reports")
    call expect(all(drawn /= 0), "the draw")
    call expect_close([solved], [drawn], 1e-12_dp, "the solution")
    call healfft_plan_destroy(plan)
  end subroutine

  subroutine test_grid()
    type(healfft_grid), target :: grid
    type(healfft_ring) :: rings(2)
    real(dp), target :: weights(2), map(3, 2)
    complex(dp), target :: alm(3)
    type(c_ptr) :: plan
    grid = healfft_grid_of(HEALFFT_GRID_GAUSS_LEGENDRE, 2, 3)
    call healfft_check(healfft_grid_rings(grid, rings, c_loc(weights)))
    call expect_close([cos(rings%theta), weights], [[1, -1] / sqrt(3.0_dp), [2, 2] * pi / 3], tolerance, "two rings")
    plan = plan_of(healfft_grid_sht_desc(grid, 1))
    map = spread(cos(rings%theta), 1, 3)
    call healfft_check(healfft_forward(c_null_ptr, plan, c_loc(map), c_loc(alm), on_host()))
    call expect_close(alm, cmplx([0, 1, 0] * sqrt(4 * pi / 3), kind=dp), tolerance, "z on two rings")
    call healfft_plan_destroy(plan)
  end subroutine

  ! A solid-body rotation, u = cos(latitude), has the vorticity 2 z / radius and the stream function -radius z.
  subroutine test_winds()
    type(healfft_grid), target :: grid
    type(healfft_plan_desc) :: desc
    real(dp), target :: wind(3, 2, 2)
    complex(dp), target :: alm(3, 2)
    complex(dp) :: z(3)
    type(c_ptr) :: plan
    grid = healfft_grid_of(HEALFFT_GRID_GAUSS_LEGENDRE, 2, 3)
    desc = healfft_grid_sht_desc(grid, 1)
    desc%field = HEALFFT_FIELD_WIND
    desc%spin = 1
    desc%radius = 4
    plan = plan_of(desc)
    wind(:, :, 1) = sqrt(2 / 3.0_dp)
    wind(:, :, 2) = 0
    z = [0, 1, 0] * sqrt(4 * pi / 3)
    call healfft_check(healfft_forward(c_null_ptr, plan, c_loc(wind), c_loc(alm), on_host()))
    call expect_close([alm], [0 * z, z / 2], tolerance, "divergence and vorticity")
    call healfft_check(healfft_laplacian(c_null_ptr, plan, -1, c_loc(alm), c_loc(alm), on_host()))
    call expect_close([alm], [0 * z, -4 * z], tolerance, "potential and stream function")
    call healfft_plan_destroy(plan)
  end subroutine

  ! Turns the field z towards (theta, phi) = (0.7, 0.3), and reads it there and at the pole.
  subroutine test_points_and_rotation()
    real(dp), target :: positions(2, 2), values(2)
    complex(dp), target :: alm(nalm)
    type(healfft_call) :: call
    type(c_ptr) :: plan, points
    alm = 0
    alm(2) = sqrt(4 * pi / 3)
    plan = plan_of(healfft_rotation_desc(lmax))
    call healfft_check(healfft_rotate_alm(c_null_ptr, plan, 1.1_dp, 0.7_dp, 0.3_dp, c_loc(alm), c_loc(alm), on_host()))
    call healfft_plan_destroy(plan)
    plan = plan_of(healfft_points_desc(lmax, 1e-11_dp))
    positions = reshape([0.7_dp, 0.3_dp, 0.0_dp, 0.0_dp], [2, 2])
    call healfft_check(healfft_points_create(c_null_ptr, plan, 2_c_int64_t, c_null_ptr, 0_c_size_t, points))
    call healfft_check(healfft_points_set(c_null_ptr, points, HEALFFT_F64, c_loc(positions), c_null_ptr, on_host()))
    call = on_host()
    call%points = points
    call healfft_check(healfft_inverse(c_null_ptr, plan, c_loc(alm), c_loc(values), call))
    call expect_close(values, [1.0_dp, cos(0.7_dp)], 1e-11_dp, "a turned field at two points")
    call healfft_check(healfft_points_destroy(c_null_ptr, points))
    call healfft_plan_destroy(plan)
  end subroutine

  subroutine test_correlated_fields()
    real(dp), target :: covariance(0:lmax, 2, 2), spectra(0:lmax, 2, 2)
    complex(dp), target :: alm(nalm, 2)
    integer(c_int32_t), target :: status
    type(c_ptr) :: plan
    covariance = 2
    covariance(:, 1, 1) = 1
    covariance(:, 2, 2) = 4
    plan = plan_of(healfft_sht_desc(nside, lmax))
    call healfft_check(healfft_draw_fields(c_null_ptr, plan, 2_c_int64_t, c_loc(covariance), c_loc(alm), on_host(), &
                                           healfft_default_synalm_options(), c_loc(status)))
    call healfft_check(healfft_cross_spectra(c_null_ptr, plan, 2_c_int64_t, c_loc(alm), c_null_ptr, c_loc(spectra), &
                                             on_host()))
    call expect(status == 0 .and. all(spectra > 0), "a singular covariance is drawn")
    call expect_close(spectra(:, 1, 2), 2 * spectra(:, 1, 1), tolerance, "a field that is twice another")
    call healfft_plan_destroy(plan)
  end subroutine

  subroutine test_indices()
    type(healfft_shape) :: modes
    integer(c_int64_t) :: found
    call healfft_check(healfft_pixel_count(32768_c_int64_t, found))
    call expect(found == 12884901888_c_int64_t, "a count past 32 bits")
    call healfft_check(healfft_alm_index(healfft_sht_desc(nside, lmax), 3_c_int64_t, 1_c_int64_t, found))
    call expect(found == lmax + 3, "an index counts from 0")
    call healfft_check(healfft_array_shape(healfft_ring_fft_desc(nside, 9), HEALFFT_ARRAY_FORWARD_OUT, modes))
    call expect(all([modes%components, modes%rows, modes%columns, modes%reals_per_element] == [1, 15, 10, 2]), "modes")
  end subroutine
end module
