! healfft.h for Fortran 2008. The C headers describe each function, and docs/fortran.md maps the types.
module healfft
  use healfft_header
  implicit none

  abstract interface
    ! A function that follows the progress of healfft_solve. Put its c_funloc in healfft_solve_options%monitor.
    ! `context` is that struct's monitor_context, `item` is the index in the batch, from 0, and `so_far` is the item's
    ! report. Return 0 to go on, or any other value to stop the solver.
    integer(c_int32_t) function healfft_solve_monitor(context, item, so_far) bind(c)
      import
      type(c_ptr), value :: context
      integer(c_int64_t), value :: item
      type(healfft_solve_report), intent(in) :: so_far
    end function
  end interface

contains

  ! Checks the result of any function of the C API. After a failure, it prints the cause and stops the program.
  subroutine healfft_check(status)
    use, intrinsic :: iso_fortran_env, only: error_unit
    integer(c_int32_t), intent(in) :: status
    if (status == HEALFFT_SUCCESS) return
    write (error_unit, "(4a)") "healfft: ", healfft_status_string(status), ": ", healfft_last_error()
    flush (error_unit)
    error stop 1
  end subroutine
end module
