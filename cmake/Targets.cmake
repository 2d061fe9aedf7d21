# Settings that every target of this project shares, without leaking into a parent project.

# With PUBLIC_ONLY it sees no more of the libraries than a user does.
function(nostos_configure target)
  target_compile_features(${target} PUBLIC cxx_std_20)
  set_target_properties(${target} PROPERTIES CXX_EXTENSIONS OFF)
  if(NOT "PUBLIC_ONLY" IN_LIST ARGN)
    target_include_directories(${target} PRIVATE ${nostos_SOURCE_DIR})
  endif()
  # A fused multiply-add rounds differently, so results would depend on the processor.
  target_compile_options(${target} PRIVATE -ffp-contract=off -Wall -Wextra -Wshadow -Wno-missing-field-initializers
                                           $<$<BOOL:${NOSTOS_WARNINGS_AS_ERRORS}>:-Werror>)
  # GCC 12 reports overlaps and overruns in std::string code that cannot happen (its bug 105329).
  # It also takes the files of a unity build for headers, where a private base class would be a fault.
  target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-restrict -Wno-subobject-linkage>)
  # By default GCC collects its garbage from 128 MB on, which large units pass at once.
  target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:GNU>:--param=ggc-min-heapsize=786432>)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${NOSTOS_UNITY_BUILD} UNITY_BUILD_MODE GROUP)
endfunction()

# Adds every source file of the given folders, which are relative to the current one. Each folder, or several joined as
# a+b, is compiled as one unit, since most of a small file's time goes into headers and templates that its neighbours need.
function(nostos_add_folders target)
  foreach(unit IN LISTS ARGN)
    string(REGEX REPLACE "([^+]+)[+]?" "${CMAKE_CURRENT_SOURCE_DIR}/\\1/*.cpp;" patterns ${unit})
    file(GLOB sources CONFIGURE_DEPENDS ${patterns})
    target_sources(${target} PRIVATE ${sources})
    string(MAKE_C_IDENTIFIER ${unit} group)
    set_source_files_properties(${sources} TARGET_DIRECTORY ${target} PROPERTIES UNITY_GROUP ${group})
  endforeach()
endfunction()

# One of the layers. Only its include/ folder is public.
function(nostos_add_library target)
  add_library(${target} STATIC)
  nostos_configure(${target})
  nostos_add_folders(${target} ${ARGN})
  set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE ON)
  target_compile_options(${target} PRIVATE -fno-semantic-interposition)
  target_include_directories(${target} PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
                                              $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
  target_link_libraries(${target} PRIVATE fmt::fmt absl::strings absl::flat_hash_map absl::flat_hash_set absl::time)
endfunction()
