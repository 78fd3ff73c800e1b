/* render/formula/syntax/parser.c: recursive descent over
 *
 *     program    = { "let" name "=" expression (";" | line end) } [ "z" "=" ] expression [ ";" ]
 *     expression = operands joined by or, and, not, comparisons, + -, * /, each binding tighter
 *     signed     = ("+" | "-") signed | primary [ "^" signed | superscript ]
 *     primary    = number | name | function "(" arguments ")" | "(" expression ")"
 *                | "if" expression "then" expression "else" expression */
#include <stdlib.h>
#include <string.h>

#include "render/formula/syntax/types.h"
#include "render/util.h"

struct parser {
    struct lexer lexer;
    struct token token, previous;
    struct tree *tree;
    unsigned nesting;
    const char *exponent_end; /* the token that followed the last a^b */
};

enum level { LEVEL_NONE, LEVEL_OR, LEVEL_AND, LEVEL_COMPARE, LEVEL_SUM, LEVEL_PRODUCT };

struct infix {
    enum level level;
    enum node_kind kind;
};

static const struct infix infixes[TOKEN_SEMICOLON + 1] = {
    [TOKEN_OR] = {LEVEL_OR, NODE_OR},
    [TOKEN_AND] = {LEVEL_AND, NODE_AND},
    [TOKEN_LESS] = {LEVEL_COMPARE, NODE_LESS},
    [TOKEN_LESS_EQUAL] = {LEVEL_COMPARE, NODE_LESS_EQUAL},
    [TOKEN_GREATER] = {LEVEL_COMPARE, NODE_GREATER},
    [TOKEN_GREATER_EQUAL] = {LEVEL_COMPARE, NODE_GREATER_EQUAL},
    [TOKEN_EQUAL] = {LEVEL_COMPARE, NODE_EQUAL},
    [TOKEN_NOT_EQUAL] = {LEVEL_COMPARE, NODE_NOT_EQUAL},
    [TOKEN_PLUS] = {LEVEL_SUM, NODE_ADD},
    [TOKEN_MINUS] = {LEVEL_SUM, NODE_SUBTRACT},
    [TOKEN_TIMES] = {LEVEL_PRODUCT, NODE_MULTIPLY},
    [TOKEN_DIVIDE] = {LEVEL_PRODUCT, NODE_DIVIDE},
};

static enum status parse_from(struct parser *parser, enum level loosest, uint16_t *out);
static enum status parse_signed(struct parser *parser, uint16_t *out);

static enum status advance(struct parser *parser)
{
    parser->previous = parser->token;
    return lexer_next(&parser->lexer, &parser->token);
}

/* The token after the current one. An error there is reported in its turn. */
static struct token peek(const struct parser *parser)
{
    struct lexer ahead = parser->lexer;
    struct error unused;
    ahead.blame.err = &unused;
    struct token token;
    return lexer_next(&ahead, &token) == STATUS_OK ? token : (struct token){.kind = TOKEN_END};
}

static bool is_name(struct token token, const char *name)
{
    return strcmp(token.name, name) == 0;
}

static const struct binding *find_let(const struct tree *tree, const char *name)
{
    for (size_t i = 0; i < tree->let_count; i++)
        if (strcmp(tree->lets[i].name, name) == 0)
            return &tree->lets[i];
    return NULL;
}

static bool starts_operand(enum token_kind kind)
{
    return kind == TOKEN_NUMBER || kind == TOKEN_IMAGINARY || kind == TOKEN_NAME ||
           kind == TOKEN_OPEN;
}

static enum status refuse_token(const struct parser *parser, const char *expected,
                                const char *advice)
{
    const struct token *token = &parser->token;
    if (token->kind == TOKEN_END)
        return refuse(parser->tree->blame, token->at, "expected %s, and the program ended%s",
                      expected, advice);
    return refuse(parser->tree->blame, token->at, "expected %s, and found `%.*s`%s", expected,
                  MIN(token->length, NAME_MAX_LENGTH), token->text, advice);
}

/* For a token that follows a whole expression, and neither continues nor ends it. */
static enum status refuse_sequel(const struct parser *parser, const char *expected)
{
    enum token_kind kind = parser->token.kind;
    enum node_kind known;
    if (kind == TOKEN_NAME && !find_let(parser->tree, parser->token.name) &&
        !find_name(parser->token.name, &known))
        return refuse_name(parser->tree, &parser->token, false);
    if (starts_operand(kind))
        return refuse_token(parser, "an operator", ": write + or * before it");
    if (kind == TOKEN_ASSIGN)
        return refuse_token(parser, expected, ": compare with ==, and name a value with `let`");
    if (kind != TOKEN_COMMA)
        return refuse_token(parser, expected, "");
    struct token next = peek(parser);
    bool decimal = parser->previous.kind == TOKEN_NUMBER && !next.after_space &&
                   (next.kind == TOKEN_NUMBER || next.kind == TOKEN_IMAGINARY);
    return refuse_token(parser, expected,
                        decimal ? ": write decimals with a point, as in 0.5"
                                : ": a pair is complex(x, y), and a `let` ends with `;`");
}

static enum status expect(struct parser *parser, enum token_kind kind, const char *expected)
{
    return parser->token.kind == kind ? advance(parser) : refuse_sequel(parser, expected);
}

static enum status add_node(struct parser *parser, struct node node, uint16_t *out)
{
    struct tree *tree = parser->tree;
    TRY(infer_type(tree, &node));
    *out = (uint16_t)tree->node_count++;
    tree->nodes[*out] = node;
    return STATUS_OK;
}

static enum status descend(struct parser *parser)
{
    if (parser->nesting++ <= PROGRAM_MAX_NESTING)
        return STATUS_OK;
    return fail_at(parser->tree->blame, STATUS_TOO_LARGE, parser->token.at,
                   "a program may nest at most %d deep: name some parts with `let`",
                   PROGRAM_MAX_NESTING);
}

static enum status parse_expression(struct parser *parser, uint16_t *out)
{
    return parse_from(parser, LEVEL_OR, out);
}

static enum status parse_call(struct parser *parser, struct node call, uint16_t *out)
{
    const struct signature *signature = &signatures[call.kind];
    if (parser->token.kind != TOKEN_OPEN)
        return refuse_token(parser, "`(`", ": a function's arguments go in brackets");
    unsigned count = 0;
    do {
        uint16_t argument = 0;
        TRY(advance(parser));
        TRY(parse_expression(parser, &argument));
        if (count < MAX_ARGUMENTS)
            call.arguments[count] = argument;
        count++;
    } while (parser->token.kind == TOKEN_COMMA);
    TRY(expect(parser, TOKEN_CLOSE, "`,` or `)`"));
    if (count != signature->arity)
        return refuse(parser->tree->blame, call.at, "`%s` expected %u argument%s, and has %u%s",
                      signature->name, signature->arity, signature->arity > 1 ? "s" : "", count,
                      count > signature->arity ? " (decimals take a point, as in 0.5)" : "");
    return add_node(parser, call, out);
}

static enum status parse_name(struct parser *parser, uint16_t *out)
{
    TRY(advance(parser));
    const struct token *name = &parser->previous;
    const struct binding *let = find_let(parser->tree, name->name);
    if (let) {
        *out = let->node;
        return STATUS_OK;
    }
    struct node node = {.at = name->at};
    if (!find_name(name->name, &node.kind) || !language_has(parser->tree->language, node.kind)) {
        if (parser->token.kind == TOKEN_ASSIGN)
            return refuse(parser->tree->blame, node.at,
                          "expected `let %s = ...`, or the result alone", name->name);
        return refuse_name(parser->tree, name, parser->token.kind == TOKEN_OPEN);
    }
    return signatures[node.kind].arity ? parse_call(parser, node, out)
                                       : add_node(parser, node, out);
}

static enum status parse_if(struct parser *parser, uint16_t *out)
{
    struct node node = {.kind = NODE_IF, .at = parser->token.at};
    TRY(advance(parser));
    TRY(parse_expression(parser, &node.arguments[0]));
    if (parser->token.kind != TOKEN_THEN && starts_operand(parser->token.kind))
        return refuse_token(parser, "`then` or an operator", "");
    TRY(expect(parser, TOKEN_THEN, "`then`"));
    TRY(parse_expression(parser, &node.arguments[1]));
    TRY(expect(parser, TOKEN_ELSE, "`else`"));
    TRY(parse_expression(parser, &node.arguments[2]));
    return add_node(parser, node, out);
}

static enum status parse_number(struct parser *parser, enum node_kind kind, uint16_t *out)
{
    struct node node = {.kind = kind, .at = parser->token.at, .number = parser->token.number};
    TRY(add_node(parser, node, out));
    return advance(parser);
}

static enum status parse_primary(struct parser *parser, uint16_t *out)
{
    switch (parser->token.kind) {
    case TOKEN_NUMBER:
        return parse_number(parser, NODE_NUMBER, out);
    case TOKEN_IMAGINARY:
        return parse_number(parser, NODE_IMAGINARY, out);
    case TOKEN_NAME:
        return parse_name(parser, out);
    case TOKEN_IF:
        return parse_if(parser, out);
    case TOKEN_OPEN:
        TRY(advance(parser));
        TRY(parse_expression(parser, out));
        return expect(parser, TOKEN_CLOSE, "`)`");
    default:
        return refuse_token(parser, "a number, a name or `(`",
                            parser->token.kind == TOKEN_LET ? ": every `let` comes first" : "");
    }
}

static enum status parse_power(struct parser *parser, uint16_t *out)
{
    TRY(parse_primary(parser, out));
    struct node power = {.kind = NODE_POWER, .at = parser->token.at, .arguments = {*out}};
    if (parser->token.kind == TOKEN_SUPERSCRIPT) {
        TRY(parse_number(parser, NODE_NUMBER, &power.arguments[1]));
    } else if (parser->token.kind == TOKEN_POWER) {
        TRY(advance(parser));
        TRY(parse_signed(parser, &power.arguments[1]));
        parser->exponent_end = parser->token.text;
    } else {
        return STATUS_OK;
    }
    return add_node(parser, power, out);
}

/* Every recursion passes through here, so this is where nesting is counted. */
static enum status parse_signed(struct parser *parser, uint16_t *out)
{
    TRY(descend(parser));
    enum token_kind kind = parser->token.kind;
    struct node node = {.at = parser->token.at};
    if (kind == TOKEN_NOT) {
        node.kind = NODE_NOT;
        TRY(advance(parser));
        TRY(parse_from(parser, LEVEL_COMPARE, &node.arguments[0]));
        TRY(add_node(parser, node, out));
    } else if (kind == TOKEN_PLUS || kind == TOKEN_MINUS) {
        node.kind = kind == TOKEN_PLUS ? NODE_PLUS : NODE_NEGATE;
        TRY(advance(parser));
        TRY(parse_signed(parser, &node.arguments[0]));
        TRY(add_node(parser, node, out));
    } else {
        TRY(parse_power(parser, out));
    }
    parser->nesting--;
    return STATUS_OK;
}

/* 2z and c(1 - z). Never across a space, which may be a + that a query string lost. */
static bool is_implied_product(const struct token *token)
{
    return !token->after_space && (token->kind == TOKEN_NAME || token->kind == TOKEN_OPEN);
}

/* Refuses an operator that people read in two ways after the one before it. */
static enum status check_reading(const struct parser *parser, struct infix before,
                                 struct infix next)
{
    const struct token *token = &parser->token;
    struct blame blame = parser->tree->blame;
    if (before.level == LEVEL_COMPARE && next.level == LEVEL_COMPARE)
        return refuse(blame, token->at, "comparisons do not chain: write a < b and b < c");
    if (token->kind == TOKEN_OPEN && is_name(parser->previous, "z") && is_name(peek(parser), "n"))
        return refuse(blame, token->at,
                      "z(n) has two readings: write z*(n) for a product, or else %s",
                      ADVICE_NEXT_Z_ALONE);
    if (is_implied_product(token) && before.kind == NODE_DIVIDE)
        return refuse(blame, token->at, "a/bc has two readings: write a/(b*c) or (a/b)*c");
    if (is_implied_product(token) && parser->exponent_end == token->text)
        return refuse(blame, token->at, "a^bc has two readings: write a^(b*c) or (a^b)*c");
    return STATUS_OK;
}

/* Operands joined by operators that bind at least as tightly as `loosest`. */
static enum status parse_from(struct parser *parser, enum level loosest, uint16_t *out)
{
    TRY(parse_signed(parser, out));
    for (struct infix before = {0};;) {
        bool implied = is_implied_product(&parser->token);
        struct infix infix = infixes[implied ? TOKEN_TIMES : parser->token.kind];
        if (infix.level < loosest)
            return STATUS_OK;
        TRY(check_reading(parser, before, infix));
        struct node node = {.kind = infix.kind, .at = parser->token.at, .arguments = {*out}};
        if (!implied)
            TRY(advance(parser));
        TRY(parse_from(parser, infix.level + 1, &node.arguments[1]));
        TRY(add_node(parser, node, out));
        before = infix;
    }
}

static bool is_taken(const struct tree *tree, const char *name)
{
    enum node_kind kind;
    return find_let(tree, name) || (find_name(name, &kind) && language_has(tree->language, kind) &&
                                    !signatures[kind].yields);
}

static enum status parse_let(struct parser *parser)
{
    struct tree *tree = parser->tree;
    if (tree->let_count == PROGRAM_MAX_LETS)
        return fail_at(tree->blame, STATUS_TOO_LARGE, parser->token.at,
                       "a program may have at most %d lets", PROGRAM_MAX_LETS);
    TRY(advance(parser));
    if (parser->token.kind != TOKEN_NAME)
        return refuse_token(parser, "a name", "");
    if (is_taken(tree, parser->token.name))
        return refuse(tree->blame, parser->token.at,
                      "expected a new name, and `%s` is taken, in capitals or not",
                      parser->token.name);
    struct binding *let = &tree->lets[tree->let_count];
    memcpy(let->name, parser->token.name, sizeof let->name);
    TRY(advance(parser));
    if (parser->token.kind != TOKEN_ASSIGN)
        return refuse_token(parser, "`=`", "");
    TRY(advance(parser));
    TRY(parse_expression(parser, &let->node));
    tree->let_count++;

    if (parser->token.kind != TOKEN_SEMICOLON && parser->token.starts_line)
        return STATUS_OK;
    return expect(parser, TOKEN_SEMICOLON, "`;` and then the result");
}

static enum status parse_program(struct parser *parser)
{
    struct tree *tree = parser->tree;
    TRY(advance(parser));
    while (parser->token.kind == TOKEN_LET)
        TRY(parse_let(parser));
    if (tree->language <= LANGUAGE_START && is_name(parser->token, "z") &&
        peek(parser).kind == TOKEN_ASSIGN) {
        TRY(advance(parser));
        TRY(advance(parser));
    }
    struct position start = parser->token.at;
    TRY(parse_expression(parser, &tree->result));
    if (parser->token.kind == TOKEN_SEMICOLON) {
        TRY(advance(parser));
        if (parser->token.kind != TOKEN_END)
            return refuse_token(parser, "the end", ": before the result, only `let` may come");
    }
    TRY(expect(parser, TOKEN_END, "an operator or the end"));
    return check_result(tree, start);
}

enum status tree_parse(const char *text, enum language language, struct error *err,
                       struct tree **out)
{
    struct blame blame = {language_fields[language], err};
    size_t length = strnlen(text, PROGRAM_MAX_BYTES + 1);
    if (length > PROGRAM_MAX_BYTES)
        return fail_at(blame, STATUS_TOO_LARGE, (struct position){1, 1},
                       "a program may have at most %d bytes", PROGRAM_MAX_BYTES);

    if (language == LANGUAGE_COLOUR && !strchr(text, '('))
        return refuse(blame, ((struct position){1, 1}),
                      "expected rgb(...) or hsv(...): a palette's name or its colours belong in "
                      "the field `palette`");

    /* A token makes two nodes at most: itself, and an operator that it implies. */
    struct tree *tree = malloc(sizeof *tree + 2 * length * sizeof *tree->nodes);
    if (!tree)
        return fail_memory(err);
    *tree = (struct tree){.language = language, .blame = blame};
    struct parser parser = {.lexer = lexer_start(text, blame), .tree = tree};
    enum status status = parse_program(&parser);
    if (status == STATUS_OK)
        *out = tree;
    else
        free(tree);
    return status;
}
