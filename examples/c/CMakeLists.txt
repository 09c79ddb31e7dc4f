# cmake -B build -DCMAKE_BUILD_TYPE=Release -Dsteadybench_DIR="$(steadybench include)"
cmake_minimum_required(VERSION 3.16)
project(fill C)
find_package(steadybench REQUIRED)
add_executable(fill fill.c)
target_link_libraries(fill PRIVATE steadybench::steadybench)
