test_programs += {'name': 'api', 'sources': [files('test_api.c'), scene_fixture], 'threaded': true}
foreach name : ['assets', 'editing', 'errors']
  test_programs += {'name': 'api-' + name, 'sources': [files('test_' + name + '.c'), scene_fixture]}
endforeach

test_programs += {
  'name': 'api-memory',
  'sources': [files('test_memory.c'), allocation_source, scene_fixture],
  'link_args': allocation_link_args,
}

# The example must be built with the library's flags, or the sanitizer runtime would be missing.
sanitizer = get_option('b_sanitize') == 'none' ? '' : ' -fsanitize=' + get_option('b_sanitize')
test_programs += {
  'name': 'api-embedding',
  'sources': files('test_embedding.c'),
  'c_args': ['-DCOMPILER="@0@@1@"'.format(' '.join(cc.cmd_array()), sanitizer)],
  'depends': [libtinct],
}
