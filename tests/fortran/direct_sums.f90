! The transforms of docs/conventions.md as plain sums, on HEALPix's arrays. They use nothing of the library.
module direct_sums
  use, intrinsic :: iso_c_binding, only: long => c_long_double
  use checks, only: dp, pi
  implicit none
  private
  public :: sphere, sphere_of, synthesis, analysis

  type :: sphere
    integer :: lmax, mmax
    integer, allocatable :: ring_from_pole(:) ! of each pixel
    real(dp), allocatable :: z(:)
    complex(dp), allocatable :: y(:, :, :, :) ! (pixel, l, m, spin / 2)
  end type

  complex(dp), parameter :: i_unit = (0, 1)

contains

  ! Wigner's d^l_mn. Its terms cancel, so they have more digits than a double.
  real(dp) function wigner_d(l, m, n, z)
    integer, intent(in) :: l, m, n
    real(dp), intent(in) :: z
    real(long) :: factorial(0:2 * l), half_cos, half_sin, total
    integer :: k
    factorial(0) = 1
    do k = 1, 2 * l
      factorial(k) = k * factorial(k - 1)
    end do
    half_cos = sqrt((1 + real(z, long)) / 2)
    half_sin = sqrt((1 - real(z, long)) / 2)
    total = 0
    do k = max(0, n - m), min(l + n, l - m)
      total = total + (-1)**(m - n + k) * half_cos**(2 * l + n - m - 2 * k) * half_sin**(m - n + 2 * k) &
              / (factorial(l + n - k) * factorial(k) * factorial(m - n + k) * factorial(l - m - k))
    end do
    wigner_d = real(total * sqrt(factorial(l + m) * factorial(l - m) * factorial(l + n) * factorial(l - n)), dp)
  end function

  type(sphere) function sphere_of(nside, lmax, mmax) result(on)
    integer, intent(in) :: nside, lmax, mmax
    real(dp), allocatable :: phi(:)
    real(dp) :: z
    integer :: ring, k, length, last, j, l, m, spin
    on%lmax = lmax
    on%mmax = mmax
    allocate (on%ring_from_pole(12 * nside**2), on%z(12 * nside**2))
    allocate (on%y(12 * nside**2, 0:lmax, 0:mmax, -1:1), source=(0.0_dp, 0.0_dp))
    last = 0
    do ring = 1, 4 * nside - 1
      k = min(ring, 4 * nside - ring)
      length = 4 * min(k, nside)
      z = merge(1 - k**2 / (3.0_dp * nside**2), (4 * nside - 2 * k) / (3.0_dp * nside), k < nside)
      if (ring > k) z = -z
      phi = [(pi * (2 * j + merge(1, 0, k < nside .or. mod(k - nside, 2) == 0)) / length, j=0, length - 1)]
      on%ring_from_pole(last + 1:last + length) = k
      on%z(last + 1:last + length) = z
      do spin = -2, 2, 2
        do m = 0, mmax
          do l = max(m, abs(spin)), lmax
            on%y(last + 1:last + length, l, m, spin / 2) = &
              sqrt((2 * l + 1) / (4 * pi)) * wigner_d(l, m, -spin, z) * exp(i_unit * m * phi)
          end do
        end do
      end do
      last = last + length
    end do
  end function

  function synthesis(on, alm) result(map)
    type(sphere), intent(in) :: on
    complex(dp), intent(in) :: alm(:, 0:, 0:)
    real(dp) :: map(size(on%z), size(alm, 1))
    complex(dp) :: plus(size(on%z)), minus(size(on%z))
    integer :: l, m, both_signs
    map = 0
    do m = 0, on%mmax
      both_signs = merge(1, 2, m == 0)
      do l = m, on%lmax
        map(:, 1) = map(:, 1) + both_signs * real(alm(1, l, m) * on%y(:, l, m, 0))
        if (size(alm, 1) == 1) cycle
        plus = -(alm(2, l, m) + i_unit * alm(3, l, m)) * on%y(:, l, m, 1)
        minus = -(alm(2, l, m) - i_unit * alm(3, l, m)) * on%y(:, l, m, -1)
        map(:, 2) = map(:, 2) + both_signs * real(plus + minus) / 2
        map(:, 3) = map(:, 3) + both_signs * aimag(plus - minus) / 2
      end do
    end do
  end function

  ! `weights` are those of each pixel, over 4 pi / npix.
  function analysis(on, map, weights) result(alm)
    type(sphere), intent(in) :: on
    real(dp), intent(in) :: map(:, :), weights(:)
    complex(dp) :: alm(size(map, 2), 0:on%lmax, 0:on%mmax), plus, minus
    integer :: l, m
    do m = 0, on%mmax
      do l = 0, on%lmax
        alm(1, l, m) = dot_product(on%y(:, l, m, 0), weights * map(:, 1))
        if (size(map, 2) == 1) cycle
        plus = -dot_product(on%y(:, l, m, 1), weights * cmplx(map(:, 2), map(:, 3), dp))
        minus = -dot_product(on%y(:, l, m, -1), weights * cmplx(map(:, 2), -map(:, 3), dp))
        alm(2:3, l, m) = [plus + minus, (plus - minus) / i_unit] / 2
      end do
    end do
    alm = alm * 4 * pi / size(map, 1)
  end function
end module
