# A project of its own, built against an installed hotloop:
#   cmake -S . -B /tmp/samples -DCMAKE_PREFIX_PATH=PREFIX && cmake --build /tmp/samples
cmake_minimum_required(VERSION 3.22)
project(hotloop_samples LANGUAGES C)

find_package(hotloop 0.1 REQUIRED)
foreach(name train step act)
    add_executable(${name} ${name}.c)
    target_link_libraries(${name} PRIVATE hotloop::hotloop)
endforeach()
