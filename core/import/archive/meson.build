core_sources += files('archive.c', 'code_pages.c', 'file_search.c', 'inflater.c', 'model_selection.c', 'zip_reader.c',
  'zipped_amf.c')
# libzip is loaded on demand, because it links a TLS library.
core_deps += dependency('libzip').partial_dependency(compile_args: true, includes: true)
