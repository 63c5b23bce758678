# Fortran applications that use an installed lamina. Copy this folder to start your own.
#   cmake -B build -DCMAKE_PREFIX_PATH=<where lamina is installed>
cmake_minimum_required(VERSION 3.21)
project(lamina_from_fortran LANGUAGES C Fortran) # CMake needs C to find OpenCL

find_package(lamina REQUIRED COMPONENTS fortran)

add_executable(forces forces.f90)
target_link_libraries(forces PRIVATE lamina::fortran)

find_package(MPI COMPONENTS Fortran)
if(MPI_Fortran_HAVE_F08_MODULE)
  add_executable(mpi_cells mpi_cells.f90)
  target_link_libraries(mpi_cells PRIVATE lamina::fortran MPI::MPI_Fortran)
endif()
