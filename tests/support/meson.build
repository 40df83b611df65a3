support_deps = [cmocka_dep, core_dep, dependency('libzip')]
support_library = static_library('test-support', 'archive.c', 'support.c', 'test_image.c', 'window.c',
  c_args: test_args, include_directories: test_include, dependencies: support_deps)
support_dep = declare_dependency(
  link_with: support_library, include_directories: test_include, dependencies: support_deps)
archive_source = files('archive.c')
allocation_source = files('allocations.c')
allocation_link_args = ['-Wl,--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=aligned_alloc']
