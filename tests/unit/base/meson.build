foreach name : ['cgroup', 'math', 'string_map', 'text']
  test_programs += {'name': name, 'sources': files('test_' + name + '.c')}
endforeach
test_programs += {'name': 'thread_pool', 'sources': files('test_thread_pool.c'), 'threaded': true}
