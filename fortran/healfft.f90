! healfft.h for Fortran 2008. That header states each contract, and docs/fortran.md how its types become Fortran's.
module healfft
  use healfft_header
  implicit none

  abstract interface
    ! c_funloc of such a function goes in healfft_solve_options%monitor.
    integer(c_int32_t) function healfft_solve_monitor(context, item, so_far) bind(c)
      import
      type(c_ptr), value :: context
      integer(c_int64_t), value :: item
      type(healfft_solve_report), intent(in) :: so_far
    end function
  end interface

contains

  ! Stops the program with the cause, unless `status` is a success.
  subroutine healfft_check(status)
    use, intrinsic :: iso_fortran_env, only: error_unit
    integer(c_int32_t), intent(in) :: status
    if (status == HEALFFT_SUCCESS) return
    write (error_unit, "(4a)") "healfft: ", healfft_status_string(status), ": ", healfft_last_error()
    flush (error_unit)
    error stop 1
  end subroutine
end module
