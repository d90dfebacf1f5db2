set(arch_name x86-64)
set(valgrind_arch amd64)
