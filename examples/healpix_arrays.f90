! Synthesises a polarised sky and analyses it, on the arrays of Fortran HEALPix and on a GPU if there is one.
program healpix_arrays
  use healfft, only: healfft_version
  use healfft_alm_tools, only: alm2map, map2alm_iterative
  implicit none
  integer, parameter :: dp = kind(0d0), nside = 64, lmax = 128
  real(dp), allocatable :: map(:, :)
  complex(dp), allocatable :: alm(:, :, :)

  allocate (map(0:12 * nside**2 - 1, 1:3), alm(1:3, 0:lmax, 0:lmax))
  alm = 0
  alm(2, 5, 3) = (1.5_dp, -2.5_dp)
  call alm2map(nside, lmax, lmax, alm, map)
  call map2alm_iterative(nside, lmax, lmax, 3, map, alm)
  print "(3a, 2f10.6)", "healfft ", healfft_version(), ": E_53 =", alm(2, 5, 3)
end program
