# A user's project, which knows nothing of the source tree.
cmake_minimum_required(VERSION 3.13)
project(user C)
find_package(Ritz 0.1 REQUIRED)

add_executable(cmake_default first_solve.c)
target_link_libraries(cmake_default Ritz::ritz)

if(TARGET Ritz::static)
  add_executable(cmake_static first_solve.c)
  target_link_libraries(cmake_static Ritz::static)
endif()

if(TARGET Ritz::fortran)
  enable_language(Fortran)
  add_executable(cmake_fortran poisson.f90)
  target_link_libraries(cmake_fortran Ritz::fortran)
endif()
