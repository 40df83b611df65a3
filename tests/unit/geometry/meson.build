test_programs += {'name': 'primitives', 'sources': files('test_primitives.c')}
test_programs += {'name': 'mesh', 'sources': files('test_mesh.c'), 'threaded': true}
test_programs += {'name': 'topology', 'sources': files('test_topology.c'), 'threaded': true}
test_programs += {'name': 'parallel', 'sources': files('test_parallel.c'), 'threaded': true}
test_programs += {'name': 'point_cloud', 'sources': files('test_point_cloud.c'), 'threaded': true}
test_programs += {
  'name': 'subdivide',
  'sources': [files('test_subdivide.c'), allocation_source],
  'link_args': allocation_link_args,
}
