module f32_arrays_test
  use, intrinsic :: iso_c_binding, only: wp => c_float
  use checks
  use direct_sums
  use healfft_alm_tools
  include "alm_tools_test.inc"
end module

module f64_arrays_test
  use, intrinsic :: iso_c_binding, only: wp => c_double
  use checks
  use direct_sums
  use healfft_alm_tools
  include "alm_tools_test.inc"
end module

module alm_tools_test
  use checks
  use healfft
  use healfft_alm_tools
  use healfft_plan_cache, only: plans_made
  implicit none
  private
  public :: test_alm_tools, fail_without_stat

contains

  subroutine test_alm_tools()
    use f32_arrays_test, only: test_f32_arrays => test_arrays
    use f64_arrays_test, only: test_f64_arrays => test_arrays
    call test_f32_arrays()
    call test_f64_arrays()
    call test_refusals()
    call test_plan_reuse()
    call test_threads()
    call healfft_alm_tools_free()
  end subroutine

  subroutine test_refusals()
    use, intrinsic :: ieee_arithmetic, only: ieee_value, ieee_quiet_nan
    real(dp) :: map(0:48, 3), w8ring(4, 3)
    complex(dp) :: alm(3, 0:5, 0:5)
    character(200) :: errmsg
    integer :: stat
    map = 7
    alm = 7
    w8ring = 1
    errmsg = ""
    call map2alm(2, 5, 5, map, alm, stat=stat, errmsg=errmsg)
    call expect_refusal("map2alm: map has shape (49, 3), but (12 nsmax^2, maps) is (48, 3)")
    call alm2map(2, 5, 5, alm(1:1, :, :), map(2:, 1), stat=stat, errmsg=errmsg)
    call expect_refusal("alm2map: map has shape (47, 1)")
    call alm2map(2, 5, 5, alm(1:1, :, :), map(1:0, 1), stat=stat, errmsg=errmsg)
    call expect_refusal("map has shape (0, 1)")
    call alm2map(32768, 5, 5, alm, map, stat=stat, errmsg=errmsg)
    call expect_refusal("is (12884901888, 3)")
    call map2alm(2, 4, 4, map(1:, :), alm, stat=stat, errmsg=errmsg)
    call expect_refusal("alm has shape (3, 6, 6), but (maps, nlmax + 1, nmmax + 1) is (3, 5, 5)")
    call alm2map(2, 5, 5, alm, map(1:, 1), stat=stat, errmsg=errmsg)
    call expect_refusal("alm has shape (3, 6, 6), but (maps, nlmax + 1, nmmax + 1) is (1, 6, 6)")
    call map2alm(2, 5, 5, map(1:, :), alm(1:1, :, :), stat=stat, errmsg=errmsg)
    call expect_refusal("alm has shape (1, 6, 6)")
    call alm2map(2, 5, 5, alm(2:, :, :), map(1:, 2:), stat=stat, errmsg=errmsg)
    call expect_refusal("size(map, 2) = 2 is neither 1")
    call map2alm(2, 5, 5, transpose(map(1:, :)), alm, stat=stat, errmsg=errmsg)
    call expect_refusal("size(map, 2) = 48")
    call map2alm(-2, 5, 5, map(1:, :), alm, w8ring_TQU=w8ring, stat=stat, errmsg=errmsg)
    call expect_refusal("nsmax = -2 is outside 1 ... 32768")
    call map2alm(2, huge(1), 5, map(1:, :), alm, stat=stat, errmsg=errmsg)
    call expect_refusal("nlmax = 2147483647 is outside 0 ... 131072")
    call alm2map(2, 5, -1, alm, map(1:, :), stat=stat, errmsg=errmsg)
    call expect_refusal("nmmax = -1 is outside 0 ... 5")
    call alm2map(2, 4, 5, alm(:, :4, :), map(1:, :), stat=stat, errmsg=errmsg)
    call expect_refusal("nmmax = 5 is outside 0 ... 4")
    ! Older releases of HEALPix take plm in this place.
    call alm2map(2, 5, 5, alm, map(1:, :), noise(84), stat=stat, errmsg=errmsg)
    call expect_refusal("size(zbounds) = 84 is not 2")
    call alm2map(2, 5, 5, alm, map(1:, :), [0.0_dp, ieee_value(pi, ieee_quiet_nan)], stat=stat, errmsg=errmsg)
    call expect_refusal("element 2 of zbounds is NaN")
    call map2alm(2, 5, 5, map(1:, :), alm, w8ring_TQU=w8ring(:3, :), stat=stat, errmsg=errmsg)
    call expect_refusal("w8ring has shape (3, 3), but (2 nsmax, columns) is (4, 3)")
    call map2alm(2, 5, 5, map(1:, :), alm, w8ring_TQU=w8ring(:, :0), stat=stat, errmsg=errmsg)
    call expect_refusal("size(w8ring, 2) = 0")
    w8ring(3, 1) = ieee_value(pi, ieee_quiet_nan)
    call map2alm(2, 5, 5, map(1:, :), alm, w8ring_TQU=w8ring, stat=stat, errmsg=errmsg)
    call expect_refusal("element 3 of w8ring is NaN")
    call map2alm_iterative(2, 5, 5, -1, map(1:, :), alm, stat=stat, errmsg=errmsg)
    call expect_refusal("map2alm_iterative: iter_order = -1 is negative")
    call map2alm_iterative(2, 5, 5, 1, map(1:, :), alm, mask=map, stat=stat, errmsg=errmsg)
    call expect_refusal("mask has shape (49, 3), but (12 nsmax^2, columns) is (48, 3)")
    call map2alm_iterative(2, 5, 5, 1, map(1:, :), alm, mask=map(:11, :), stat=stat, errmsg=errmsg)
    call expect_refusal("mask has shape (12, 3)")
    call map2alm_iterative(1, 5, 5, 1, map(:11, :), alm, stat=stat, errmsg=errmsg)
    call expect_refusal("iter_order = 1 would diverge, since nlmax is above 4 nsmax")
    call map2alm_iterative(2, 5, 5, 1, map(1:, :), alm, mask=map(1:, :0), stat=stat, errmsg=errmsg)
    call expect_refusal("size(mask, 2) = 0")

    ! The library's own refusals, though a plan of these sizes is kept.
    call alm2map(2, 5, 5, alm, map(1:, :), stat=stat, errmsg=errmsg)
    call expect(stat == HEALFFT_SUCCESS .and. errmsg == "", "a success leaves errmsg alone")
    map = 7
    call healfft_alm_tools_set_backend(9)
    call alm2map(2, 5, 5, alm, map(1:, :), [0.0_dp, 1.0_dp], stat=stat, errmsg=errmsg)
    call expect_refusal("alm2map: backend = 9")
    call healfft_alm_tools_set_backend(backend, device=-2)
    call map2alm(2, 5, 5, map(1:, :), alm, stat=stat, errmsg=errmsg)
    call expect_refusal("map2alm: device = -2")
    call healfft_alm_tools_set_backend(backend)

  contains

    subroutine expect_refusal(cause)
      character(*), intent(in) :: cause
      call expect(stat == HEALFFT_ERROR_INVALID_ARGUMENT, "the status for "//cause)
      call expect_text(errmsg, cause)
      call expect(all(map == 7) .and. all(alm == 7), "nothing is written for "//cause)
      errmsg = ""
    end subroutine
  end subroutine

  subroutine fail_without_stat()
    real(dp) :: map(11)
    complex(dp) :: alm(1, 1, 1)
    map = 0
    call map2alm(1, 0, 0, map, alm)
    print "(a)", "FAILED: the program went on"
  end subroutine

  subroutine test_plan_reuse()
    real(dp) :: map(48), w8ring(4, 1)
    complex(dp) :: alm(1, 0:12, 0:0)
    integer(c_int64_t) :: before
    integer :: lmax
    map = noise(48)
    w8ring = 1.5_dp
    call healfft_alm_tools_free()
    before = plans_made
    call map2alm(2, 12, 0, map, alm, w8ring=w8ring)
    call map2alm(2, 12, 0, map, alm, [-1.0_dp, 1.0_dp], w8ring)
    call map2alm_iterative(2, 12, 0, 0, reshape(map, [48, 1]), alm, w8ring=w8ring)
    call alm2map(2, 12, 0, alm, map)
    call expect(plans_made == before + 1, "one plan serves both directions")
    do lmax = 0, 11
      call map2alm(2, lmax, 0, map, alm(:, :lmax, :))
      call map2alm(2, 12, 0, map, alm, w8ring=w8ring)
    end do
    call expect(plans_made == before + 13, "a plan in use outlasts the others")
    call healfft_alm_tools_free()
    call map2alm(2, 12, 0, map, alm, w8ring=w8ring)
    call expect(plans_made == before + 14, "healfft_alm_tools_free drops it")
  end subroutine

  ! More sizes and threads than there are kept plans, and one thread that frees them meanwhile.
  subroutine test_threads()
    integer, parameter :: nside = 8, sizes = 12, tasks = 4 * sizes
    real(dp) :: map(12 * nside**2)
    complex(dp), allocatable :: alone(:, :, :, :), together(:, :, :, :)
    integer :: task, lmax
    map = noise(size(map))
    allocate (alone(1, 0:sizes, 0:sizes, tasks), together(1, 0:sizes, 0:sizes, tasks), source=(0.0_dp, 0.0_dp))
    !$omp parallel do num_threads(sizes) schedule(static, 1) private(lmax)
    do task = 1, tasks
      lmax = mod(task + task / sizes, sizes)
      call map2alm(nside, lmax, lmax, task * map, together(:, :lmax, :lmax, task))
      if (mod(task, sizes) == 0) call healfft_alm_tools_free()
    end do
    do task = 1, tasks
      lmax = mod(task + task / sizes, sizes)
      call map2alm(nside, lmax, lmax, task * map, alone(:, :lmax, :lmax, task))
    end do
    call expect_close([together], [alone], 1e-14_dp, "calls from many threads")
  end subroutine
end module
