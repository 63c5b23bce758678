# Runs the [oclgrind] test cases of PROGRAM on Oclgrind's simulated device, with OPTIONS.
# Oclgrind exits with 0 after a race or a stray access, so anything that it logs fails the test. The log is read
# from stderr, because each new OpenCL context would empty a file named by --log.
cmake_minimum_required(VERSION 3.21)

separate_arguments(options UNIX_COMMAND "${OPTIONS}")
unset(ENV{LAMINA_DEVICE})
execute_process(COMMAND "${OCLGRIND}" --data-races --check-api --max-errors 10 ${options} "${PROGRAM}" "[oclgrind]"
                RESULT_VARIABLE status ERROR_VARIABLE log)

# The kernel compiler's summary is no finding: probes for optional features are meant to fail.
string(REGEX REPLACE "[0-9]+ (warning|error)[a-z0-9 ]* generated\\.\n" "" log "${log}")
if(NOT status EQUAL 0 OR NOT log STREQUAL "")
  message(NOTICE "${log}")
  message(FATAL_ERROR "Failed under Oclgrind (exit status ${status})")
endif()
