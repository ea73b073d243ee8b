! The functions of healfft.h that return text, with Fortran strings as their results.
module healfft_strings
  use, intrinsic :: iso_c_binding
  implicit none

  ! Pure, so that they can give the length of a result. A deferred length is not thread-safe in gfortran.
  interface
    pure type(c_ptr) function c_status_string(status) bind(c, name="healfft_status_string")
      import
      integer(c_int32_t), value :: status
    end function

    pure type(c_ptr) function c_last_error() bind(c, name="healfft_last_error")
      import
    end function

    pure type(c_ptr) function c_version() bind(c, name="healfft_version")
      import
    end function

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

  function healfft_status_string(status) result(text)
    integer(c_int32_t), intent(in) :: status
    character(c_strlen(c_status_string(status))) :: text
    call copy_text(c_status_string(status), text)
  end function

  function healfft_last_error() result(text)
    character(c_strlen(c_last_error())) :: text
    call copy_text(c_last_error(), text)
  end function

  function healfft_version() result(text)
    character(c_strlen(c_version())) :: text
    call copy_text(c_version(), text)
  end function
end module
