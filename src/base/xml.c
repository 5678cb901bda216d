#include "base/xml.h"

#include <errno.h>
#include <libxml/parser.h>
#include <limits.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Hadoop's own limit. */
#define MAXIMUM_SUBSTITUTIONS 20

static const int parse_options = XML_PARSE_NONET | XML_PARSE_NOERROR | XML_PARSE_NOWARNING;

static const xmlNode *node_of(const XmlElement *element) {
    return (const xmlNode *)element;
}

static void free_document(void *document) {
    xmlFreeDoc(document);
}

static void start_library(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, xmlInitParser);
}

static const XmlElement *adopt(Arena *arena, xmlDoc *document, ErrorCode code, Error *error) {
    if (document == NULL) {
        const xmlError *cause = xmlGetLastError();
        Slice message = slice_of(cause != NULL && cause->message != NULL ? cause->message : "");
        error_set(error, code, "bad XML at line %d: %.*s", cause != NULL ? cause->line : 1,
                  SLICE_FORMAT(slice_trim(message)));
        xmlResetLastError();
        return NULL;
    }
    arena_defer(arena, free_document, document);
    return (const XmlElement *)xmlDocGetRootElement(document);
}

const XmlElement *xml_parse(Arena *arena, Slice text, ErrorCode code, Error *error) {
    start_library();
    int length = (int)MINIMUM(text.length, INT_MAX);
    return adopt(arena, xmlReadMemory(text.data, length, NULL, NULL, parse_options), code, error);
}

const char *xml_name(const XmlElement *element) {
    return (const char *)node_of(element)->name;
}

static const xmlNode *next_named(const xmlNode *node, const char *name) {
    while (node != NULL &&
           (node->type != XML_ELEMENT_NODE || strcmp((const char *)node->name, name) != 0)) {
        node = node->next;
    }
    return node;
}

const XmlElement *xml_child(const XmlElement *element, const char *name) {
    return element != NULL ? (const XmlElement *)next_named(node_of(element)->children, name)
                           : NULL;
}

XmlElements xml_children(Arena *arena, const XmlElement *element, const char *name) {
    XmlElements children = {0};
    for (const xmlNode *node = node_of(xml_child(element, name)); node != NULL;
         node = next_named(node->next, name)) {
        vector_push(arena, &children, (const XmlElement *)node);
    }
    return children;
}

static const char *take_text(Arena *arena, xmlChar *text) {
    const char *copy = arena_text(arena, (const char *)text);
    xmlFree(text);
    return copy;
}

const char *xml_text(Arena *arena, const XmlElement *element) {
    return element != NULL ? take_text(arena, xmlNodeGetContent(node_of(element))) : NULL;
}

const char *xml_child_text(Arena *arena, const XmlElement *element, const char *name) {
    return xml_text(arena, xml_child(element, name));
}

const char *xml_attribute(Arena *arena, const XmlElement *element, const char *name) {
    return element != NULL ? take_text(arena, xmlGetProp(node_of(element), (const xmlChar *)name))
                           : NULL;
}

/* Replaces the first reference, or returns NULL if there is none that is known. */
static const char *substitute(Arena *arena, const Properties *properties, const char *text) {
    const char *start = strstr(text, "${");
    const char *end = start != NULL ? strchr(start, '}') : NULL;
    if (end == NULL) {
        return NULL;
    }
    const char *name = arena_slice_text(arena, (Slice){start + 2, (size_t)(end - start - 2)});
    const char *value = text_starts_with(name, "env.") ? secure_getenv(name + strlen("env."))
                                                       : properties_get(properties, name);
    return value != NULL
               ? arena_printf(arena, "%.*s%s%s", (int)(start - text), text, value, end + 1)
               : NULL;
}

static void expand(Arena *arena, Properties *properties) {
    for (size_t i = 0; i < properties->count; i++) {
        const char *text = properties->items[i].value;
        for (int round = 0; text != NULL && round < MAXIMUM_SUBSTITUTIONS; round++) {
            properties->items[i].value = text;
            text = substitute(arena, properties, text);
        }
    }
}

static const char *trimmed(Arena *arena, const char *text) {
    return arena_slice_text(arena, slice_trim(slice_of(text)));
}

bool xml_read_site_file(Arena *arena, const char *path, Properties *properties, Error *error) {
    if (access(path, R_OK) != 0) {
        return errno == ENOENT || fail(error, ERROR_BAD_ARGUMENT, "Cannot read '%s': %m", path);
    }
    start_library();
    const XmlElement *root =
        adopt(arena, xmlReadFile(path, NULL, parse_options), ERROR_BAD_ARGUMENT, error);
    if (root == NULL) {
        error_prefix(error, "'%s'", path);
        return false;
    }
    XmlElements entries = xml_children(arena, root, "property");
    for (size_t i = 0; i < entries.count; i++) {
        const char *name = xml_child_text(arena, entries.items[i], "name");
        const char *value = xml_child_text(arena, entries.items[i], "value");
        if (name != NULL && value != NULL) {
            properties_set(arena, properties, trimmed(arena, name), trimmed(arena, value));
        }
    }
    expand(arena, properties);
    return true;
}
