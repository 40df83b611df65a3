import_fixture_sources = files('archive_fixture.c', 'fixture.c')
import_tests = {
  'obj': {'threaded': true},
  'stl_ply': {'threaded': true},
  'fast_paths': {'threaded': true},
  'off': {},
  '3mf': {},
  '3mf_colors': {},
  '3mf_slicer': {},
  '3mf_xml': {},
  'zip': {},
  'warnings': {},
  'recovery': {},
  'stl_dialects': {},
  'obj_dialects': {},
  'ply_dialects': {},
  'cancellation': {},
  'path_resolver': {},
  'reference_listing': {},
  'sweeps': {'link_args': allocation_link_args, 'timeout': 600},
  'limits': {
    # A sanitizer needs more address space and time than these limits allow.
    'c_args': ['-DRESOURCE_LIMITS="@0@"'.format(get_option('b_sanitize') == 'none' ? 'ulimit -v 1000000; ulimit -t 1;' : '')],
    'depends': [tinct_program],
  },
}
if assimp_helpers.length() > 0
  import_tests += {'assimp': {'depends': assimp_helpers + [tinct_program]}}
endif

foreach name, settings : import_tests
  sources = files('test_' + name + '.c') + import_fixture_sources + (name == 'sweeps' ? allocation_source : [])
  test_programs += settings + {'name': 'import-' + name, 'sources': sources}
endforeach
