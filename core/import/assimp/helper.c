// The helper program that runs assimp. The program takes the model's file name as an argument, and returns
// the model as GLB.
#include "import/assimp/exporter.h"
#include "import/assimp/ignored_features.h"

#include <assimp/cfileio.h>
#include <assimp/cimport.h>
#include <assimp/postprocess.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct MemoryFile {
    struct aiFile file;
    size_t byte_count, position;
    char bytes[];
} MemoryFile;

static void send_ignored_feature_warning(const char *feature) {
    char warning[200];
    snprintf(warning, sizeof warning, "%s are ignored in formats read through assimp", feature);
    helper_send_message(MESSAGE_WARNING, warning, strlen(warning));
}

static size_t read_file(struct aiFile *file, char *output, size_t element_size, size_t element_count) {
    MemoryFile *memory_file = (MemoryFile *)file;
    const size_t available_element_count =
        element_size > 0 ? (memory_file->byte_count - memory_file->position) / element_size : 0;
    element_count = element_count < available_element_count ? element_count : available_element_count;
    memcpy(output, memory_file->bytes + memory_file->position, element_count * element_size);
    memory_file->position += element_count * element_size;
    return element_count;
}

static size_t get_file_position(struct aiFile *file) {
    return ((MemoryFile *)file)->position;
}

static size_t get_file_size(struct aiFile *file) {
    return ((MemoryFile *)file)->byte_count;
}

static enum aiReturn seek_file(struct aiFile *file, size_t offset, enum aiOrigin origin) {
    MemoryFile *memory_file = (MemoryFile *)file;
    offset += origin == aiOrigin_CUR   ? memory_file->position
              : origin == aiOrigin_END ? memory_file->byte_count
                                       : 0;
    if (offset > memory_file->byte_count)
        return aiReturn_FAILURE;
    memory_file->position = offset;
    return aiReturn_SUCCESS;
}

static struct aiFile *open_file(struct aiFileIO *, const char *name, const char *) {
    helper_send_message(MESSAGE_OPEN, name, strlen(name));
    MessageHeader reply;
    helper_receive_bytes(&reply, sizeof reply);
    if (reply.kind != MESSAGE_FILE)
        return nullptr;
    MemoryFile *memory_file = helper_allocate(sizeof *memory_file + reply.size, 1);
    memory_file->file = (struct aiFile){.ReadProc = read_file,
                                        .TellProc = get_file_position,
                                        .FileSizeProc = get_file_size,
                                        .SeekProc = seek_file};
    memory_file->byte_count = reply.size;
    helper_receive_bytes(memory_file->bytes, reply.size);
    return &memory_file->file;
}

static void close_file(struct aiFileIO *, struct aiFile *file) {
    free(file);
}

static struct aiScene *check_scene(const struct aiScene *scene) {
    if (!scene && strstr(aiGetErrorString(), "bad_alloc"))
        helper_exit_out_of_memory();
    if (!scene)
        helper_exit_with_error(aiGetErrorString());
    if (scene->mNumMeshes == 0 || !scene->mRootNode)
        helper_exit_with_error("the file has no meshes");
    return (struct aiScene *)scene;
}

static struct aiScene *import_scene(const char *name) {
    static struct aiFileIO file_system = {.OpenProc = open_file, .CloseProc = close_file};
    struct aiPropertyStore *settings = aiCreatePropertyStore();
    aiSetImportPropertyInteger(settings, AI_CONFIG_IMPORT_NO_SKELETON_MESHES, 1);
    return check_scene(aiImportFileExWithProperties(name, 0, &file_system, settings));
}

// Lights, cameras and animations bypass validation, which rejects a whole scene if any of these objects
// references a missing node.
static struct aiScene *postprocess_scene(struct aiScene *scene, const SourceConventions *conventions) {
    const unsigned postprocess_flags =
        aiProcess_ValidateDataStructure | aiProcess_Triangulate | aiProcess_SortByPType |
        aiProcess_GenUVCoords | aiProcess_JoinIdenticalVertices |
        (conventions->has_centered_uv_transforms ? aiProcess_TransformUVCoords : 0);
    const unsigned camera_count = scene->mNumCameras;
    const unsigned animation_count = scene->mNumAnimations;
    struct aiCamera **cameras = scene->mCameras;
    struct aiAnimation **animations = scene->mAnimations;
    scene->mNumLights = scene->mNumCameras = scene->mNumAnimations = 0;
    scene->mLights = nullptr;
    scene->mCameras = nullptr;
    scene->mAnimations = nullptr;
    scene = check_scene(aiApplyPostProcessing(scene, postprocess_flags));
    scene->mNumCameras = camera_count;
    scene->mNumAnimations = animation_count;
    scene->mCameras = cameras;
    scene->mAnimations = animations;
    return scene;
}

static void *allocate_json_memory(size_t byte_count) {
    return helper_allocate(byte_count, 1);
}

int main(int argument_count, char **arguments) {
    helper_apply_limits(argument_count, arguments, 4);
    json_set_alloc_funcs(allocate_json_memory, free);
    const char *name = arguments[3];
    struct aiScene *scene = import_scene(name);
    report_ignored_features(scene, send_ignored_feature_warning);
    const SourceConventions conventions = detect_conventions(scene, strrchr(name, '.') + 1);
    scene = postprocess_scene(scene, &conventions);
    Exporter exporter = {scene, conventions, json_object(),
                         .materials = helper_allocate(scene->mNumMaterials, sizeof(json_t *)),
                         .primitives = helper_allocate(scene->mNumMeshes, sizeof(json_t *))};
    export_materials(&exporter);
    export_nodes(&exporter);
    export_animations(&exporter);
    exporter_send_glb(&exporter);
    _exit(EXIT_SUCCESS);
}
