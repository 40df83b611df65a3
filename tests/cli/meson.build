fault_injection_plugin = shared_module('fault_injection', 'fault_injection.c',
  name_prefix: '', include_directories: public_include)

cli_fixtures = files('fixtures.c')
cli_test_options = {'depends': [tinct_program, fault_injection_plugin], 'dependencies': [dependency('jansson')]}
foreach name : ['batch', 'info', 'overwrite', 'preview', 'processes', 'report', 'selection', 'skip_existing', 'styles',
                'views']
  test_programs += cli_test_options + {
    'name': 'cli-' + name.replace('_', '-'), 'sources': files('test_' + name + '.c') + cli_fixtures}
endforeach
test_programs += [
  cli_test_options + {'name': 'cli-render', 'sources': files('test_render.c') + cli_fixtures, 'threaded': true},
  cli_test_options + {'name': 'cli-manual', 'sources': files('test_manual.c') + cli_fixtures,
                      'dependencies': [options_dep, dependency('jansson')]},
  cli_test_options + {'name': 'cli-outputs', 'sources': files('test_outputs.c') + cli_fixtures,
                      'dependencies': [dependency('OpenEXR', include_type: 'system'), dependency('jansson')]},
  {'name': 'layout', 'sources': files('test_layout.c')},
]
