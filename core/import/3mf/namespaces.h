// The XML namespace declarations in scope. Unlike expat's namespace processing, NamespaceScope accepts
// undeclared prefixes.
#pragma once

#include "import/reader.h"

typedef enum NamespaceKind {
    NAMESPACE_SUPPORTED,   // also no namespace, an undeclared prefix, and the namespace of the root element
    NAMESPACE_NONVISUAL,   // a 3MF extension that does not affect the appearance
    NAMESPACE_UNSUPPORTED, // any other 3MF extension
    NAMESPACE_FOREIGN,
} NamespaceKind;

typedef struct NamespaceBinding {
    const char *prefix; // empty for the default namespace
    size_t prefix_length;
    NamespaceKind kind;
    int depth; // of the declaring element
} NamespaceBinding;

typedef struct NamespaceScope {
    NamespaceBinding bindings[MAX_XML_NAMESPACES];
    size_t binding_count;
} NamespaceScope;

NamespaceKind classify_namespace(const char *uri);

// Adds the binding that `attribute` of the element at `depth` declares, if any.
bool namespaces_declare(NamespaceScope *scope, Import *import, const char *const attribute[2], int depth,
                        SourceLocation location);
// Treats the namespace of the root element `qualified_name` as supported, regardless of its URI.
void namespaces_mark_root_supported(NamespaceScope *scope, const char *qualified_name);
// Removes the bindings of the element at `depth`.
void namespaces_leave_element(NamespaceScope *scope, int depth);

// A `qualified_name` without a prefix is in the default namespace.
NamespaceKind namespaces_resolve(const NamespaceScope *scope, const char *qualified_name,
                                 const char **local_name);
