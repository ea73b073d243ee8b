! What every Fortran test uses. A failed check is printed and counted, and the test goes on.
module checks
  use healfft
  implicit none
  private
  public :: dp, pi, backend, failures, expect, expect_close, expect_text, skip, noise

  integer, parameter :: dp = c_double
  real(dp), parameter :: pi = acos(-1.0_dp)
  integer(c_int32_t), save :: backend = HEALFFT_BACKEND_CPU
  integer, save, protected :: failures = 0

  interface expect_close
    module procedure expect_reals_close, expect_complexes_close
  end interface

contains

  subroutine expect(holds, what)
    logical, intent(in) :: holds
    character(*), intent(in) :: what
    if (holds) return
    failures = failures + 1
    print "(2a)", "FAILED: ", what
  end subroutine

  ! In relative L2 error.
  subroutine expect_reals_close(got, expected, tolerance, what)
    real(dp), intent(in) :: got(:), expected(:), tolerance
    character(*), intent(in) :: what
    character(40) :: figures
    write (figures, "(': error ', es8.2, ' in ', es8.2)") norm2(got - expected), norm2(expected)
    call expect(norm2(got - expected) <= tolerance * norm2(expected), what//trim(figures))
  end subroutine

  subroutine expect_complexes_close(got, expected, tolerance, what)
    complex(dp), intent(in) :: got(:), expected(:)
    real(dp), intent(in) :: tolerance
    character(*), intent(in) :: what
    call expect_reals_close([real(got), aimag(got)], [real(expected), aimag(expected)], tolerance, what)
  end subroutine

  subroutine expect_text(text, part)
    character(*), intent(in) :: text, part
    call expect(index(text, part) > 0, "'"//trim(text)//"' lacks '"//part//"'")
  end subroutine

  subroutine skip(reason)
    character(*), intent(in) :: reason
    print "(2a)", "SKIPPED: ", reason
    stop 77
  end subroutine

  ! Uniform from -1 to 1, and the same on every run.
  function noise(count)
    integer, intent(in) :: count
    real(dp) :: noise(count)
    integer(c_int64_t), parameter :: modulus = 2147483647
    integer(c_int64_t), save :: state = 20
    integer :: i
    do i = 1, count
      state = mod(state * 48271, modulus)
      noise(i) = 2 * real(state, dp) / real(modulus, dp) - 1
    end do
  end function
end module
