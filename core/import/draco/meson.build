draco_dep = dependency('draco', required: false, include_type: 'system')
draco_helpers = []
if draco_dep.found()
  add_languages('cpp', native: false)
  draco_helpers += executable('tinct-draco', 'helper.c', 'decoder.cpp', helper_runtime_source,
    cpp_args: ['-std=c++23', '-Wshadow', '-Wconversion'], dependencies: draco_dep,
    override_options: helper_overrides, kwargs: helper_options)
endif
