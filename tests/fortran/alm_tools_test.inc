! The body of a module: healfft_alm_tools on arrays of kind wp, against direct sums.
  use, intrinsic :: ieee_arithmetic, only: ieee_value, ieee_quiet_nan
  implicit none
  private
  public :: test_arrays

  real(dp), parameter :: tolerance = merge(2e-14_dp, 1e-6_dp, wp == dp)
  real(wp), parameter :: untouched = 7

contains

  subroutine test_arrays()
    integer :: maps
    do maps = 1, 3, 2
      call test_options(4, 9, 9, maps)
      call test_options(5, 8, 3, maps)
      call test_options(2, 2, 0, maps)
      call test_options(1, 4, 4, maps)
      call test_options(1, 1, 1, maps)
      call test_options(1, 0, 0, maps)
    end do
    call test_sections()
    call test_one_map_sections()
    call test_keywords()
  end subroutine

  ! Not negative, so that a_00 does not cancel where it is the only coefficient.
  function random_map(nside, maps) result(map)
    integer, intent(in) :: nside, maps
    real(wp) :: map(12 * nside**2, maps)
    map = reshape(real(1 + noise(size(map)), wp), shape(map))
  end function

  ! The entries that mean nothing are not 0 either.
  function random_alm(lmax, mmax, maps) result(alm)
    integer, intent(in) :: lmax, mmax, maps
    complex(wp) :: alm(maps, 0:lmax, 0:mmax)
    real(dp) :: parts(2, size(alm))
    parts = reshape(noise(size(parts)), shape(parts))
    alm = reshape(cmplx(parts(1, :), parts(2, :), wp), shape(alm))
  end function

  subroutine test_options(nside, lmax, mmax, maps)
    integer, intent(in) :: nside, lmax, mmax, maps
    type(sphere) :: on
    real(dp) :: w8ring(2 * nside, maps)
    on = sphere_of(nside, lmax, mmax)
    w8ring = reshape(1 + noise(size(w8ring)) / 4, shape(w8ring))
    call compare("no options", on%z > -2)
    call compare("weights", on%z > -2, w8ring=w8ring)
    call compare("other weights", on%z > -2, w8ring=w8ring(:, 1:1) + 0.1_dp)
    call compare("weights of 1", on%z > -2, [-1.0_dp, 1.0_dp], 0 * w8ring + 1)
    call compare("bounds of 0", on%z > -2, [0.0_dp, 0.0_dp])
    call compare("a strip", on%z > -0.1_dp .and. on%z < 0.7_dp, [-0.1_dp, 0.7_dp], w8ring)
    call compare("its mirror image", on%z > -0.7_dp .and. on%z < 0.1_dp, [-0.7_dp, 0.1_dp], w8ring)
    call compare("outside a strip", on%z > 0.3_dp .or. on%z < -0.6_dp, [0.3_dp, -0.6_dp])
    call compare("the north", on%z >= 0, [0.0_dp, 1.0_dp])
    call compare("the south", on%z < 0, [-1.0_dp, 0.0_dp])
    call compare("no ring", on%z > 2, [0.01_dp, 0.02_dp], w8ring)

  contains

    subroutine compare(options, inside, zbounds, w8ring)
      character(*), intent(in) :: options
      logical, intent(in) :: inside(:)
      real(dp), intent(in), optional :: zbounds(:), w8ring(:, :)
      real(wp) :: map(12 * nside**2, maps), holed(12 * nside**2, maps)
      real(wp), allocatable :: mask(:, :)
      complex(wp) :: alm(maps, 0:lmax, 0:mmax)
      complex(dp) :: expected(maps, 0:lmax, 0:mmax)
      real(dp) :: weights(12 * nside**2), seen(12 * nside**2, maps)
      character(80) :: label
      integer :: m, iterations, i
      write (label, "(' of kind ', i0, ', sizes', 4(1x, i0), ', ', a)") wp, nside, lmax, mmax, maps, options
      weights = 1
      if (present(w8ring)) weights = w8ring(on%ring_from_pole, 1)

      alm = random_alm(lmax, mmax, maps)
      do m = 1, mmax
        alm(:, :m - 1, m) = ieee_value(untouched, ieee_quiet_nan)
      end do
      map = untouched
      if (maps == 1) call alm2map(nside, lmax, mmax, alm, map(:, 1), zbounds)
      if (maps == 3) call alm2map(nside, lmax, mmax, alm, map, zbounds)
      call expect_close([real(map, dp)], [merge(synthesis(on, cmplx(alm, kind=dp)), 0.0_dp, spread(inside, 2, maps))], &
                        tolerance, "alm2map"//trim(label))

      map = random_map(nside, maps)
      holed = merge(map, ieee_value(untouched, ieee_quiet_nan), spread(inside, 2, maps))
      seen = merge(map, 0.0_wp, spread(inside, 2, maps))
      expected = analysis(on, seen, weights)
      alm = untouched
      if (maps == 1) call map2alm(nside, lmax, mmax, holed(:, 1), alm, zbounds, w8ring)
      if (maps == 3) call map2alm(nside, lmax, mmax, holed, alm, zbounds, w8ring)
      call expect_close([cmplx(alm, kind=dp)], [expected], tolerance, "map2alm"//trim(label))

      ! No mask at first, which an unallocated one means, and then one of 1, 2 and 3 columns.
      do m = 0, 3
        iterations = modulo(2 + m, 3)
        seen = merge(map, 0.0_wp, spread(inside, 2, maps))
        if (m > 0) mask = random_map(nside, m)
        if (m > 0) seen = seen * mask(:, min([(i, i=1, maps)], m))
        expected = 0
        do i = 0, iterations
          expected = expected + analysis(on, seen - synthesis(on, expected), weights)
        end do
        alm = untouched
        call map2alm_iterative(nside, lmax, mmax, iterations, holed, alm, zbounds, w8ring, mask=mask)
        call expect_close([cmplx(alm, kind=dp)], [expected], tolerance, "map2alm_iterative"//trim(label))
        if (m > 0) cycle
        alm = untouched
        call map2alm_iterative(nside, lmax, mmax, iterations, holed, alm, zbounds, w8ring, mask=map(:2, :1))
        call expect_close([cmplx(alm, kind=dp)], [expected], tolerance, "anafast's placeholder for a mask"//trim(label))
      end do
    end subroutine
  end subroutine

  ! A section gives what a whole array does, and its neighbours keep their values.
  subroutine test_sections()
    integer, parameter :: nside = 4, npix = 12 * nside**2, lmax = 7, mmax = 5
    real(wp), target :: map(npix, 3), maps(2 * npix, 6), tight(npix, 5)
    complex(wp), target :: alm(3, 0:lmax, 0:mmax), alms(6, -1:20, 0:20)
    map = random_map(nside, 3)
    call map2alm(nside, lmax, mmax, map, alm)
    call both_ways("padded", maps(:npix, :3), alms(:3, 0:lmax, 0:mmax))
    call both_ways("strided", maps(::2, 2::2), alms(::2, 0:2 * lmax:2, 1:3 * mmax + 1:3))
    call both_ways("reversed", maps(npix:1:-1, 3:1:-1), alms(3:1:-1, lmax:0:-1, mmax:0:-1))
    call both_ways("whole columns", tight(:, 2:4), alms(2:4, -1:lmax - 1, 0:mmax))
    call both_ways("alternate columns", tight(:, ::2), alms(4:, 0:lmax, 0:mmax))

  contains

    subroutine both_ways(what, map_section, alm_section)
      character(*), intent(in) :: what
      real(wp), intent(out), target :: map_section(:, :)
      complex(wp), intent(out), target :: alm_section(:, :, :)
      real(wp) :: synthesised(npix, 3)
      maps = untouched
      tight = untouched
      alms = untouched
      map_section = map
      call map2alm(nside, lmax, mmax, map_section, alm_section)
      call expect_close([cmplx(alm_section, kind=dp)], [cmplx(alm, kind=dp)], tolerance, "map2alm, "//what)
      call alm2map(nside, lmax, mmax, alm, synthesised)
      call alm2map(nside, lmax, mmax, alm_section, map_section)
      call expect_close([real(map_section, dp)], [real(synthesised, dp)], tolerance, "alm2map, "//what)
      call expect(count(maps /= untouched) + count(tight /= untouched) == size(map) .and. &
                  count(alms /= untouched) == size(alm), "the neighbours, "//what)
    end subroutine
  end subroutine

  subroutine test_one_map_sections()
    integer, parameter :: nside = 4, npix = 12 * nside**2, lmax = 7
    type :: pixel
      real(wp) :: temperature = untouched
      character(12) :: label = "untouched"
    end type
    type(pixel) :: table(npix)
    real(wp) :: map(npix), rows(3, npix), synthesised(npix)
    complex(wp) :: alm(1, 0:lmax, 0:lmax), alms(3, 0:lmax, 0:lmax)
    map = real(noise(npix), wp)
    call map2alm(nside, lmax, lmax, map, alm)
    call alm2map(nside, lmax, lmax, alm, synthesised)
    rows = untouched
    rows(2, :) = map
    rows(3, npix:1:-1) = map
    table%temperature = map
    call map2alm(nside, lmax, lmax, rows(2, :), alms(1:1, :, :))
    call map2alm(nside, lmax, lmax, rows(3, npix:1:-1), alms(2:2, :, :))
    call map2alm(nside, lmax, lmax, table%temperature, alms(3:3, :, :))
    call expect_close([cmplx(alms, kind=dp)], [cmplx(alm([1, 1, 1], :, :), kind=dp)], tolerance, "map2alm of one row")
    call alm2map(nside, lmax, lmax, alms(1:1, :, :), rows(2, :))
    call alm2map(nside, lmax, lmax, alms(2:2, :, :), rows(3, npix:1:-1))
    call alm2map(nside, lmax, lmax, alms(3:3, :, :), table%temperature)
    call expect_close(real([rows(2, :), rows(3, npix:1:-1), table%temperature], dp), &
                      real([synthesised, synthesised, synthesised], dp), tolerance, "alm2map into one row")
    call expect(all(rows(1, :) == untouched) .and. all(table%label == "untouched"), "the neighbours of one row")
  end subroutine

  ! HEALPix's keywords, on a sky of T = 1 and E_20 = 1 that docs/conventions.md gives.
  subroutine test_keywords()
    real(dp), parameter :: whole(2) = [-1, 1], ones(2, 3) = 1
    real(wp) :: map(0:11, 3)
    complex(wp) :: alm(3, 0:2, 0:2)
    alm = 0
    alm(1, 0, 0) = real(sqrt(4 * pi), wp)
    alm(2, 2, 0) = 1
    call alm2map(nsmax=1, nlmax=2, nmmax=2, alm_TGC=alm, map_TQU=map, zbounds=whole)
    call expect_close(real(map(4, :), dp), [1.0_dp, -sqrt(15 / (32 * pi)), 0.0_dp], tolerance, "TQU on the equator")
    map = 0
    call alm2map(nsmax=1, nlmax=2, nmmax=2, alm=alm(1:1, :, :), map=map(:, 1), zbounds=whole)
    call map2alm(nsmax=1, nlmax=2, nmmax=2, map_TQU=map, alm_TGC=alm, zbounds=whole, w8ring_TQU=ones)
    call map2alm(nsmax=1, nlmax=2, nmmax=2, map=map(:, 1), alm=alm(2:2, :, :), zbounds=whole, w8ring=ones(:, 1:1))
    call map2alm_iterative(nsmax=1, nlmax=2, nmmax=2, iter_order=0, map_TQU=map(:, 1:1), alm_TGC=alm(3:3, :, :), &
                           zbounds=whole, w8ring=ones)
    call expect_close(real(alm(:, 0, 0), dp), spread(sqrt(4 * pi), 1, 3), tolerance, "a_00 of ones")
  end subroutine
