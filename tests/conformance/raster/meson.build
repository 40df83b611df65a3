test_programs += {'name': 'raster-coverage', 'sources': files('test_coverage.c', 'reference.c', 'fixture.c')}
test_programs += {'name': 'raster-fragments', 'sources': files('test_fragments.c', 'fixture.c'), 'threaded': true}
test_programs += {'name': 'raster-translucency', 'sources': files('test_translucency.c', 'fixture.c')}
test_programs += {'name': 'raster-passes', 'sources': files('test_passes.c', 'fixture.c'), 'threaded': true}
test_programs += {'name': 'raster-limits', 'sources': files('test_limits.c', 'fixture.c')}
test_programs += {'name': 'raster-depth-ties', 'sources': files('test_depth_ties.c', 'fixture.c')}
test_programs += {'name': 'raster-curves', 'sources': files('test_curves.c', 'fixture.c')}
test_programs += {'name': 'raster-shading-rate', 'sources': files('test_shading_rate.c', 'fixture.c')}
