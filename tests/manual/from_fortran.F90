! The manual's Fortran samples, compiled.
module manual
  implicit none
  integer, parameter :: n = 6, count = 10
contains
  subroutine streamed_solve()
#include "samples/c-and-fortran/fortran.inc"
  end subroutine
end module
