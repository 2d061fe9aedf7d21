# A project of its own, which needs nothing but the installed package.
cmake_minimum_required(VERSION 3.25)
project(nostos_monitor LANGUAGES CXX)

if(NOT TARGET nostos::nostos)
  find_package(nostos 0.1 REQUIRED)
endif()

add_executable(nostos_monitor monitor.cpp)
target_link_libraries(nostos_monitor PRIVATE nostos::nostos)
