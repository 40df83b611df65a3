"""Threads, signals and forked workers."""

import multiprocessing
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from fixtures import QUAD_FACES, create_camera, create_quad, run_script

import tinct

# The render would exceed the timeout. The timer's thread runs only if the GIL is released.
INTERRUPT_SCRIPT = """
    import os, signal, threading, tinct
    scene = tinct.Scene(threads=2)
    node = scene.add("sphere", divisions=100)
    camera = tinct.Camera.look_at((0, 0, 5), width=4, height=4)
    expected = scene.render(camera, "id").id
    for index in range(200):
        scene.add("sphere", divisions=100, parent=node)
    scene.render(camera, "id")
    threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT)).start()
    try:
        scene.render([camera] * 50_000, "id")
    except KeyboardInterrupt:
        scene.remove(node)
        scene.add("sphere")
        print("interrupted", (scene.render(camera, "id").id == expected).all())
"""


def test_sigint_interrupts_a_render_and_leaves_the_scene_usable():
    assert run_script(INTERRUPT_SCRIPT) == "interrupted True\n"


def test_threads_edit_render_and_close_one_scene(scene):
    mesh, camera = tinct.Mesh(create_quad(), QUAD_FACES), create_camera()
    scene.add(mesh)

    def edit_and_render_scene(z):
        for _ in range(50):
            mesh.vertices = create_quad(z=z)
            scene.remove(scene.add("cube", position=(9, 0, 0)))
            depths = scene.render([camera] * 3, "depth").depth[:, 24, 32]
            assert np.round(depths).tolist() in ([5] * 3, [4] * 3)

    def render_frames_until_closed(first_frame_event):
        with pytest.raises(tinct.ClosedError):
            while True:
                scene.render(camera)
                first_frame_event.set()

    with ThreadPoolExecutor(2) as executor:
        list(executor.map(edit_and_render_scene, (0, 1)))
        first_frame_event = threading.Event()
        future = executor.submit(render_frames_until_closed, first_frame_event)
        assert first_frame_event.wait(60)
        scene.close()
        future.result()


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_forked_worker_renders_while_the_parent_renders(scene):
    scene.add("knot")
    cameras, stop_event = [create_camera()] * 4, threading.Event()
    expected = scene.render(cameras).color

    def render_frames_until_stopped():
        while not stop_event.wait(0.001):
            scene.render(cameras)

    def check_image():
        np.testing.assert_array_equal(scene.render(cameras).color, expected)
        scene.close()

    thread = threading.Thread(target=render_frames_until_stopped)
    thread.start()
    workers = [multiprocessing.get_context("fork").Process(target=check_image, daemon=True) for _ in range(4)]
    for worker in workers:
        worker.start()
    stop_event.set()
    for thread_or_process in (thread, *workers):
        thread_or_process.join(60)
    assert [worker.exitcode for worker in workers] == [0] * 4


def test_interpreter_exits_while_a_daemon_thread_renders():
    output = run_script("""
        import threading, tinct
        scene, first_frame_event = tinct.Scene(), threading.Event()
        scene.add("knot")
        def render_frames():
            while scene.render():
                first_frame_event.set()
        threading.Thread(target=render_frames, daemon=True).start()
        print(first_frame_event.wait(60))
    """)
    assert output == "True\n"
