test_programs += {'name': 'pose', 'sources': files('test_pose.c'), 'threaded': true}
test_programs += {'name': 'value', 'sources': files('test_value.c')}
