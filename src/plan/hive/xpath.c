/* xpath and its family, by libxml2. Nothing that a document refers to is loaded. */
#include "plan/hive/rules.h"

#include <libxml/parser.h>
#include <libxml/xpath.h>

enum {
    /* Ends an expression that would take ages, since libxml2 cannot be interrupted. */
    MAX_OPERATIONS = 100000000
};

static void ignore_error(void *context, xmlErrorPtr error) {
    (void)context, (void)error;
}

/* The values of text and attribute nodes. As in Java's DOM, an element has none. */
static Value node_values(Call *call, const xmlNodeSet *nodes) {
    for (int i = 0; nodes && i < nodes->nodeNr; i++) {
        xmlNode *node = nodes->nodeTab[i];
        bool has_value = node->type != XML_ELEMENT_NODE && node->type != XML_DOCUMENT_NODE;
        xmlChar *text = has_value ? xmlNodeGetContent(node) : NULL;
        if (text) {
            call_add_item(call, value_text(arena_text(call->arena, (const char *)text)));
        }
        xmlFree(text);
    }
    return call_array(call);
}

/* `variant` is the TypeKind of the result. */
static Value result_of(Call *call, xmlXPathObject *found) {
    TypeKind kind = (TypeKind)call->function->variant;
    if (kind == TYPE_ARRAY) {
        return node_values(call, found->nodesetval);
    }
    if (kind == TYPE_BOOLEAN) {
        return value_boolean(xmlXPathCastToBoolean(found));
    }
    if (kind != TYPE_TEXT) {
        return value_double(xmlXPathCastToNumber(found));
    }
    xmlChar *text = xmlXPathCastToString(found);
    buffer_append_as_utf8(call->buffer, slice_of((const char *)text));
    xmlFree(text);
    return call_string(call);
}

static Value evaluate(Call *call) {
    Slice text = call->arguments[0].bytes;
    if (text.length == 0 || call->arguments[1].bytes.length == 0) {
        return (Value){0};
    }
    xmlDoc *document = xmlReadMemory(text.data, (int)MINIMUM(text.length, INT32_MAX), NULL, "UTF-8",
                                     XML_PARSE_NONET | XML_PARSE_NOERROR | XML_PARSE_NOWARNING);
    if (!document || document->intSubset) {
        xmlFreeDoc(document);
        return call_fail(call, ERROR_BAD_ARGUMENT,
                         "Incorrect arguments to xpath: '%s' is not XML, or has a DOCTYPE",
                         call_show(call, call->arguments[0]));
    }
    xmlXPathContext *context = xmlXPathNewContext(document);
    context->node = (xmlNode *)document;
    context->error = ignore_error;
    context->opLimit = MAX_OPERATIONS;
    const char *path = arena_slice_text(call->arena, call->arguments[1].bytes);
    xmlXPathObject *found = xmlXPathEval((const xmlChar *)path, context);
    Value result = found ? result_of(call, found)
                         : call_fail(call, ERROR_BAD_ARGUMENT,
                                     "Incorrect arguments to xpath: '%s' is not a valid path",
                                     call_show(call, call->arguments[1]));
    xmlXPathFreeObject(found);
    xmlXPathFreeContext(context);
    xmlFreeDoc(document);
    return result;
}

static Expression *build_number(Typing *typing, const Function *function, Expressions arguments,
                                Error *error) {
    (void)error;
    return hive_convert(typing, hive_apply(typing, function, type_of(TYPE_DOUBLE), arguments),
                        type_of((TypeKind)function->variant));
}

#define NUMBER(kind) "tt", .evaluate = evaluate, .build = build_number, .variant = (kind)

const Function hive_xpath_functions[] = {
    {"hive.xpath", "tt", RESULT_TEXT_ARRAY, evaluate, .variant = TYPE_ARRAY},
    {"hive.xpath_string", "tt", RESULT_TEXT, evaluate, .variant = TYPE_TEXT},
    {"hive.xpath_boolean", "tt", RESULT_BOOLEAN, evaluate, .variant = TYPE_BOOLEAN},
    {"hive.xpath_short", NUMBER(TYPE_SMALLINT)},
    {"hive.xpath_int", NUMBER(TYPE_INT)},
    {"hive.xpath_long", NUMBER(TYPE_BIGINT)},
    {"hive.xpath_float", NUMBER(TYPE_FLOAT)},
    {"hive.xpath_double", NUMBER(TYPE_DOUBLE)},
    {0},
};
