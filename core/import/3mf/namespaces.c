#include "import/3mf/namespaces.h"

#include <string.h>

static bool has_prefix(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

// The date that ends each URI is its version, which is not checked.
NamespaceKind classify_namespace(const char *uri) {
    static constexpr char microsoft_prefix[] = "http://schemas.microsoft.com/3dmanufacturing/";
    static const struct {
        const char *name;
        NamespaceKind kind;
    } extensions[] = {
        {"core/", NAMESPACE_SUPPORTED},         {"material/", NAMESPACE_SUPPORTED},
        {"production/", NAMESPACE_SUPPORTED},   {"slice/", NAMESPACE_NONVISUAL},
        {"trianglesets/", NAMESPACE_NONVISUAL}, {"productionalternatives/", NAMESPACE_NONVISUAL}};
    if (!*uri || has_prefix(uri, "http://schemas.slic3r.org/3mf/"))
        return NAMESPACE_SUPPORTED;
    if (!has_prefix(uri, microsoft_prefix))
        return has_prefix(uri, "http://schemas.3mf.io/") ? NAMESPACE_UNSUPPORTED : NAMESPACE_FOREIGN;
    for (size_t i = 0; i < COUNT_OF(extensions); i++)
        if (has_prefix(uri + strlen(microsoft_prefix), extensions[i].name))
            return extensions[i].kind;
    return NAMESPACE_UNSUPPORTED;
}

bool namespaces_declare(NamespaceScope *scope, Import *import, const char *const attribute[2], int depth,
                        SourceLocation location) {
    if (strcmp(attribute[0], "xmlns") != 0 && !has_prefix(attribute[0], "xmlns:"))
        return true;
    if (scope->binding_count == MAX_XML_NAMESPACES)
        return set_limit_error(import->error, location,
                               "the namespace declarations in scope exceed the limit of %d",
                               MAX_XML_NAMESPACES);
    const char *colon = strchr(attribute[0], ':');
    const char *prefix = colon ? arena_copy_string(&import->arena, colon + 1) : "";
    if (!prefix)
        return set_memory_error(import->error);
    scope->bindings[scope->binding_count++] =
        (NamespaceBinding){prefix, strlen(prefix), classify_namespace(attribute[1]), depth};
    return true;
}

// Returns the number of bindings up to the innermost binding of the prefix of `qualified_name`, or 0 if the
// prefix is undeclared.
static size_t find_binding_end(const NamespaceScope *scope, const char *qualified_name,
                               const char **local_name) {
    const char *colon = strchr(qualified_name, ':');
    const size_t prefix_length = colon ? (size_t)(colon - qualified_name) : 0;
    *local_name = colon ? colon + 1 : qualified_name;
    size_t binding_end = scope->binding_count;
    while (binding_end > 0 && (scope->bindings[binding_end - 1].prefix_length != prefix_length ||
                               (prefix_length > 0 && memcmp(scope->bindings[binding_end - 1].prefix,
                                                            qualified_name, prefix_length) != 0)))
        binding_end--;
    return binding_end;
}

void namespaces_mark_root_supported(NamespaceScope *scope, const char *qualified_name) {
    const size_t binding_end = find_binding_end(scope, qualified_name, &qualified_name);
    if (binding_end > 0)
        scope->bindings[binding_end - 1].kind = NAMESPACE_SUPPORTED;
}

void namespaces_leave_element(NamespaceScope *scope, int depth) {
    while (scope->binding_count > 0 && scope->bindings[scope->binding_count - 1].depth == depth)
        scope->binding_count--;
}

NamespaceKind namespaces_resolve(const NamespaceScope *scope, const char *qualified_name,
                                 const char **local_name) {
    const size_t binding_end = find_binding_end(scope, qualified_name, local_name);
    return binding_end > 0 ? scope->bindings[binding_end - 1].kind : NAMESPACE_SUPPORTED;
}
