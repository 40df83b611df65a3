test_programs += {'name': 'batch', 'sources': files('test_batch.c')}
