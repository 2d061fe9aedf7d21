find_package(TBB REQUIRED COMPONENTS tbb tbbmalloc)
find_package(ZLIB REQUIRED)
find_path(CONCURRENTQUEUE_INCLUDE_DIR concurrentqueue.h PATH_SUFFIXES concurrentqueue concurrentqueue/moodycamel REQUIRED)

nostos_add_library(nostos_runtime .)
target_include_directories(nostos_runtime SYSTEM PRIVATE ${CONCURRENTQUEUE_INCLUDE_DIR})
target_link_libraries(nostos_runtime PRIVATE TBB::tbb TBB::tbbmalloc Threads::Threads ZLIB::ZLIB)

# oneTBB 2021.8 casts a graph task after destroying it, which UndefinedBehaviorSanitizer would stop at.
set_source_files_properties(scheduler.cpp PROPERTIES COMPILE_OPTIONS -fno-sanitize=vptr)
