! A module's procedure and an external one, each of which stores to every line of 1 MiB.
module grid
    implicit none
    integer, volatile :: cells(16, 16384)
contains
    subroutine walk()
        cells(1, :) = 1
    end subroutine
end module

subroutine outside()
    use grid
    cells(2, :) = 2
end subroutine

program names
    use grid
    call walk()
    call outside()
end program
