! C's texts as Fortran strings. Their lengths are declared, since a deferred one is not thread-safe in gfortran.
module healfft_strings
  use, intrinsic :: iso_c_binding
  implicit none

  interface
    pure integer(c_size_t) function c_strlen(text) bind(c, name="strlen")
      import
      type(c_ptr), value :: text
    end function
  end interface

contains

  subroutine copy_text(from, to)
    type(c_ptr), value :: from
    character(*), intent(out) :: to
    character(kind=c_char), pointer :: letters(:)
    integer :: i
    call c_f_pointer(from, letters, [c_strlen(from)])
    to = ""
    do i = 1, min(len(to), size(letters))
      to(i:i) = letters(i)
    end do
  end subroutine

  ! Returns the C string at `address` as a Fortran string of the same length. Use it on a result of healfft_device_name.
  function healfft_text(address) result(text)
    type(c_ptr), intent(in) :: address
    character(c_strlen(address)) :: text
    call copy_text(address, text)
  end function
end module
