! The WMAP W-band sky against what the Fortran HEALPix programs made of it. HEALFFT_TEST_DATA names the folder.
module wmap_test
  use checks
  use healfft
  use healfft_alm_tools
  implicit none
  private
  public :: test_wmap

  integer, parameter :: nside = 32, npix = 12 * nside**2, lmax = 64, iterations = 3
  character(4096), save :: folder

contains

  subroutine test_wmap()
    call get_environment_variable("HEALFFT_TEST_DATA", folder)
    if (folder == "") call skip("needs HEALFFT_TEST_DATA")
    call test_temperature_spectrum()
    call test_six_spectra_of_the_masked_sky()
    call test_smoothed_maps()
  end subroutine

  function read_maps(name) result(maps)
    character(*), intent(in) :: name
    real(c_float), allocatable :: maps(:, :)
    integer :: unit
    allocate (maps(npix, 3))
    open (newunit=unit, file=trim(folder)//"/"//name, access="stream", status="old", action="read")
    read (unit) maps
    close (unit)
  end function

  function read_spectra(name, columns) result(cl)
    character(*), intent(in) :: name
    integer, intent(in) :: columns
    real(dp) :: cl(columns, 0:lmax)
    integer :: unit
    open (newunit=unit, file=trim(folder)//"/"//name, status="old", action="read")
    read (unit, *) cl
    close (unit)
  end function

  ! Missing pixels become 0, and the others lose their mean temperature.
  function prepared(maps)
    real(c_float), intent(in) :: maps(:, :)
    real(dp), allocatable :: prepared(:, :)
    prepared = maps
    prepared(:, 1) = prepared(:, 1) - sum(prepared(:, 1), is_seen(maps(:, 1))) / count(is_seen(maps(:, 1)))
    where (.not. is_seen(maps)) prepared = 0
  end function

  elemental logical function is_seen(value)
    real(c_float), intent(in) :: value
    is_seen = value > HEALFFT_UNSEEN / 2
  end function

  function spectrum(one, other) result(cl)
    complex(dp), intent(in) :: one(0:, 0:), other(0:, 0:)
    real(dp) :: cl(0:lmax)
    integer :: l
    cl = [(real(2 * dot_product(one(l, :), other(l, :)) - one(l, 0) * other(l, 0)) / (2 * l + 1), l=0, lmax)]
  end function

  subroutine test_temperature_spectrum()
    complex(dp), allocatable :: alm(:, :, :)
    real(dp) :: ratios(0:lmax)
    allocate (alm(1, 0:lmax, 0:lmax))
    associate (maps => prepared(read_maps("wmap_w.f32")))
      call map2alm_iterative(nside, lmax, lmax, iterations, maps(:, 1:1), alm)
    end associate
    ratios = spectrum(alm(1, :, :), alm(1, :, :)) / [read_spectra("cl_w_tt.txt", 1)]
    call expect(all(abs(ratios(2:) - 1) <= 1e-6_dp), "TT of the whole sky")
  end subroutine

  subroutine test_six_spectra_of_the_masked_sky()
    character(2), parameter :: columns(6) = ["TT", "EE", "BB", "TE", "TB", "EB"]
    complex(dp), allocatable :: alm(:, :, :)
    real(dp) :: cl(0:lmax), expected(6, 0:lmax)
    integer :: i
    allocate (alm(3, 0:lmax, 0:lmax))
    call map2alm_iterative(nside, lmax, lmax, iterations, prepared(read_maps("wmap_w_masked.f32")), alm)
    expected = read_spectra("cl_w_masked_tqu.txt", 6)
    do i = 1, 6
      cl = spectrum(alm(index("TEB", columns(i)(1:1)), :, :), alm(index("TEB", columns(i)(2:2)), :, :))
      call expect(all(abs(cl - expected(i, :)) <= 3e-7_dp * maxval(abs(expected(i, :)))), columns(i)//" under the mask")
    end do
  end subroutine

  subroutine test_smoothed_maps()
    real(dp), parameter :: variance = (pi / 18)**2 / (8 * log(2.0_dp)), spins(3) = [0, 2, 2]
    complex(dp), allocatable :: alm(:, :, :)
    real(dp), allocatable :: maps(:, :)
    integer :: i, l
    allocate (alm(3, 0:lmax, 0:lmax), maps(npix, 3))
    maps = read_maps("wmap_w.f32")
    call map2alm_iterative(nside, lmax, lmax, iterations, maps, alm)
    do concurrent(i=1:3, l=0:lmax)
      alm(i, l, :) = alm(i, l, :) * exp(-(l * (l + 1) - spins(i)**2) * variance / 2)
    end do
    call alm2map(nside, lmax, lmax, alm, maps)
    associate (expected => read_maps("wmap_w_smoothed10deg.f32"))
      call expect(all(abs(maps - expected) <= spread(2e-7_dp * maxval(abs(expected), 1), 1, npix)), "the smoothed maps")
    end associate
  end subroutine
end module
