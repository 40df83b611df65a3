faulty_module = shared_module('faulty', 'faulty_plugin.c', name_prefix: '', dependencies: m_dep, kwargs: plugin_options)
faulty_effect_module = shared_module('faulty_effect', 'faulty_effect.c', name_prefix: '', kwargs: plugin_options)

test_programs += [
  {'name': 'plugin-check', 'sources': files('test_plugin_check.c'), 'depends': [tinct_program, faulty_module,
    faulty_effect_module]},
  {'name': 'plugin-kit', 'sources': files('test_plugin_kit.c'), 'depends': [tinct_program] + viewer_programs},
  {'name': 'public-headers', 'sources': files('test_public_headers.c'), 'depends': [tinct_program]},
  {'name': 'viewer', 'sources': files('test_viewer.c'), 'timeout': 300, 'depends': [tinct_program] + viewer_programs},
]
