"""The SQL guard's reading of a statement: first its tokens, then its syntax tree."""

import fnmatch
import logging
import re
from contextlib import closing, suppress
from functools import cache
from itertools import groupby, pairwise

import sqlglot
from sqlglot import exp
from sqlglot.errors import ParseError, SqlglotError
from sqlglot.tokenizer_core import Token, TokenType
from sqlglot.tokens import Tokenizer

from app.domain.sql.dialects import DIALECTS, Dialect, words

# sqlglot logs the text of statements that it does not know, and that text is private to a run.
logging.getLogger("sqlglot").disabled = True

_QUERY_VERBS = words("select with values from table pivot unpivot (")
_DATA_VERBS = words("insert update delete merge")
_COMMAND_VERBS = words("""
    abort alter analyse analyze attach backup begin call check checkpoint close cluster comment commit copy
    create deallocate declare detach discard do drop end exchange execute export fetch force grant import
    install kill listen load lock move notify optimize prepare reassign refresh reindex release rename
    replace reset restore revoke rollback savepoint security set start system truncate undrop unlisten use
    vacuum watch
""")
_DESCRIBE_VERBS = words("describe desc summarize exists")
_STATEMENT_VERBS = _QUERY_VERBS | _DATA_VERBS | _COMMAND_VERBS | _DESCRIBE_VERBS | words("show pragma explain")
_SESSION_VERBS = words("set reset use begin start commit end rollback")
_EXPLAIN_OPTIONS = words("analyze analyse table")
_WRITING_NODES = (exp.DML, exp.DDL, exp.Drop, exp.Alter, exp.Command, exp.Into, exp.Lock)
_FILE_NAME = re.compile(r"[/\\]|\.(csv|tsv|parquet|json|jsonl|ndjson|xlsx|txt|gz|zst|db|duckdb)$", re.I)
_BARE_FUNCTION = re.compile(r"current_\w+|localtime\w*|(session_|system_)?user", re.I)
_NODES_PER_TOKEN = 20
"""The parser backtracks, for minutes on some short inputs. This budget stops it."""

# No read-only connection of ours stands behind ClickHouse, so text that its lexer and sqlglot's
# may split differently is not sent: the branches before `odd` are the forms on which they agree.
_CLICKHOUSE_QUOTING = re.compile(
    r"""'(?:\\.|[^'\\])*' | "[^"\\]*" | `[^`\\]*` | --[^\r\n]*\r?(?:\n|\Z) | /\*(?:(?!/\*).)*?\*/
    | (?P<odd> -- | /\* | // | [#$‘’“”"`'])""",
    re.VERBOSE | re.DOTALL,
)


class NotARead(Exception):
    pass


class Unparsable(Exception):
    pass


def check_read(sql: str, dialect: Dialect) -> None:
    """Return only if `sql` is one statement that only reads."""
    if re.search("[\0\ud800-\udfff]", sql):
        raise Unparsable("it holds a character that is not text")
    if dialect == "clickhouse":
        _require_plain_quoting(sql)
    try:
        with closing(_Statement(sql, dialect)) as statement:
            statement.check_all(_statements(_tokenizer(dialect)(dialect).tokenize(sql)))
    except ParseError as error:
        raise Unparsable(_syntax_error(error)) from None
    except SqlglotError:
        raise Unparsable("a quote or a comment is not closed") from None
    except RecursionError:
        raise Unparsable("it is nested too deeply") from None
    except (AttributeError, LookupError, TypeError, ValueError):  # sqlglot's own, on malformed calls
        raise Unparsable("syntax error") from None


class _Statement:
    def __init__(self, sql: str, dialect: Dialect) -> None:
        self._sql = sql
        self._dialect = dialect
        self._rules = DIALECTS[dialect]
        self._trees: list[exp.Expr] = []

    def close(self) -> None:
        """Nodes point at their parents. Left so, large trees pile up for a garbage collection that stops everyone."""
        for tree in self._trees:
            for node in tree.walk():
                node.parent = None

    def check_all(self, statements: list[list[Token]]) -> None:
        """Several statements that change no data are an error: if they were planned, the model would get no rows."""
        if not statements:
            raise Unparsable("it holds no statement")
        if len(statements) == 1:
            self.check(statements[0])
            return
        for tokens in statements:
            if self._word(tokens[0]) not in _SESSION_VERBS:
                with suppress(Unparsable, SqlglotError):
                    self.check(tokens)
        raise Unparsable("it holds several statements; send one at a time, with each table's schema in its name")

    def check(self, tokens: list[Token]) -> None:
        verb = self._word(tokens[0])
        if verb in _COMMAND_VERBS:
            raise NotARead(f"{verb.upper()} is not a read")
        if verb in _DATA_VERBS:
            self._parse(tokens)
            raise NotARead(f"{verb.upper()} changes data")
        if verb not in _STATEMENT_VERBS:
            raise Unparsable(f"no statement starts with {tokens[0].text[:40]!r}")
        if len(tokens) == 1 and verb not in ("show", "describe"):
            raise Unparsable(f"nothing follows {verb.upper()}")
        self._check_words(tokens)
        self._check_shape(verb, tokens)

    def _check_shape(self, verb: str, tokens: list[Token]) -> None:
        if verb == "explain":
            self.check(self._explained(tokens[1:]))
        elif verb == "pragma":
            self._check_pragma(tokens[1:])
        elif verb in _DESCRIBE_VERBS or verb == "table":
            self._check_described(tokens[1:])
        elif verb != "show":
            self._check_tree(self._parse(tokens))
        elif any(token.token_type == TokenType.SELECT for token in tokens):
            raise Unparsable("SHOW cannot hold a query")

    def _check_words(self, tokens: list[Token]) -> None:
        calls = []
        for token, following in pairwise(tokens):
            if token.token_type == TokenType.INTO and not self._names_unpivot_columns(tokens, following):
                raise NotARead("INTO writes to a table or a file")
            if self._word(token) == "parallel" and self._word(following) == "with":
                raise NotARead("it holds several statements")
            if following.token_type == TokenType.L_PAREN:
                calls.append(token)
            # PostgreSQL reads (x).f as f(x), and DuckDB and PostgreSQL read U&"\0066" as f.
            if token.token_type == TokenType.DOT and self._dialect == "postgres":
                calls.append(following)
            if self._sql[token.start : following.start + 2].lower() == 'u&"':
                raise NotARead("a name is written in Unicode escapes")
        if unsafe := [call for call in calls if _unsafe_function(self._dialect).match(call.text.lower())]:
            names = self._places_of_plain_names(tokens)
            if call := next((call for call in unsafe if call.start not in names), None):
                raise NotARead(f"the function {call.text} may write, or reach files or the network")

    def _names_unpivot_columns(self, tokens: list[Token], following: Token) -> bool:
        return self._word(following) == "name" and any(t.token_type == TokenType.UNPIVOT for t in tokens)

    def _places_of_plain_names(self, tokens: list[Token]) -> set[int]:
        """Where names stand that only look like calls: a CTE's before its columns, a table's, or a column's."""
        try:
            tree = self._parse(tokens)
        except (SqlglotError, Unparsable):
            return set()
        names = [node.this for node in tree.find_all(exp.TableAlias, exp.Table)]
        # `t.f` calls f on t if t has no such column, which matters where the query itself chooses what t holds.
        if not (tree.find(exp.UDTF) or any(map(_is_a_function, names))):
            subqueries = [query for query in tree.find_all(exp.CTE, exp.Subquery) if query.alias]
            selected = {name for query in subqueries for name in query.named_selects}
            names += [column.this for column in tree.find_all(exp.Column) if not subqueries or column.name in selected]
        return {name.meta["start"] for name in names if isinstance(name, exp.Identifier) and "start" in name.meta}

    def _explained(self, tokens: list[Token]) -> list[Token]:
        """The statement after EXPLAIN's options. With ANALYZE it is run, so it has to be a read."""
        for index, (token, following) in enumerate(pairwise(tokens)):
            word = self._word(token)
            opens_options = word == "(" and self._word(following) not in _QUERY_VERBS
            if word in _STATEMENT_VERBS - _EXPLAIN_OPTIONS and not opens_options:
                return tokens[index:]
        raise Unparsable("EXPLAIN is not followed by a statement")

    def _check_pragma(self, tokens: list[Token]) -> None:
        if len(tokens) > 2 and tokens[1].token_type == TokenType.DOT:
            tokens = tokens[2:]
        name, has_argument = tokens[0].text.lower(), len(tokens) > 1
        if any(rules.pragma_reads(name, has_argument=has_argument) for rules in DIALECTS.values()):
            if not self._rules.pragma_reads(name, has_argument=has_argument):
                raise Unparsable(f"{self._rules.title} has no PRAGMA {name}")
        else:
            raise NotARead(f"PRAGMA {name} may change the database")

    def _check_described(self, tokens: list[Token]) -> None:
        """DESCRIBE and its kin take a query, or whatever may follow FROM."""
        if len(tokens) > 1 and self._word(tokens[0]) in ("table", "view", "database"):
            tokens = tokens[1:]
        if len(tokens) > 1 and self._word(tokens[0]) in _QUERY_VERBS | _DATA_VERBS:
            self.check(tokens)
        elif tokens:
            check_read("SELECT * FROM " + self._sql[tokens[0].start : tokens[-1].end + 1], self._dialect)

    def _check_tree(self, tree: exp.Expr) -> None:
        for node in tree.walk():
            if isinstance(node, _WRITING_NODES):
                raise NotARead(f"it contains {node.key.upper()}")
            if isinstance(node, exp.Table):
                self._check_table(node)

    def _check_table(self, table: exp.Table) -> None:
        allowed = self._rules.table_functions
        if allowed is not None and isinstance(table.this, exp.Func):
            name = table.this.sql(self._dialect).partition("(")[0].strip('"').lower()
            is_array_join = isinstance(table.parent, exp.Join) and table.parent.kind == "ARRAY"
            arguments = table.this.expressions
            is_parameterised_view = arguments and all(isinstance(item, exp.EQ) for item in arguments)
            if name not in allowed and not is_array_join and not is_parameterised_view:
                raise NotARead(f"the table function {name} may write, or reach files or the network")
        if self._dialect == "duckdb" and _FILE_NAME.search(table.name):
            raise NotARead("it reads a file")

    def _parse(self, tokens: list[Token]) -> exp.Expr:
        budget = min(1000 + _NODES_PER_TOKEN * len(tokens), 100_000)
        parser = sqlglot.Dialect.get_or_raise(self._dialect).parser(max_nodes=budget)
        trees = parser.parse(tokens, self._sql)
        if not trees or trees[0] is None:
            raise Unparsable("it holds no statement")
        self._trees.append(trees[0])
        return trees[0]

    def _word(self, token: Token) -> str:
        """A token's first word as it was typed, so that a quoted name is never taken for a keyword."""
        return next(iter(self._sql[token.start : token.end + 1].lower().split()), "")


def _require_plain_quoting(sql: str) -> None:
    for match in _CLICKHOUSE_QUOTING.finditer(sql):
        if odd := match["odd"]:
            raise Unparsable(f"the quote or comment at {odd} is unclosed or unusual; write it plainly")


def _is_a_function(source: exp.Expr | None) -> bool:
    return isinstance(source, exp.Func) or bool(source and _BARE_FUNCTION.fullmatch(source.name))


def _statements(tokens: list[Token]) -> list[list[Token]]:
    runs = groupby(tokens, lambda token: token.token_type == TokenType.SEMICOLON)
    return [list(run) for is_separator, run in runs if not is_separator]


@cache
def _tokenizer(dialect: Dialect) -> type[Tokenizer]:
    """The usual tokenizer makes one opaque string of all that follows SHOW or EXPLAIN."""
    usual = sqlglot.Dialect.get_or_raise(dialect).tokenizer_class
    return type("OpenTokenizer", (usual,), {"COMMANDS": set()})


@cache
def _unsafe_function(dialect: Dialect) -> re.Pattern[str]:
    return re.compile("|".join(map(fnmatch.translate, DIALECTS[dialect].unsafe_functions)))


def _syntax_error(error: ParseError) -> str:
    if isinstance(error.__cause__, RecursionError):
        return "it is nested too deeply"
    if not error.errors:
        return "syntax error"
    first = error.errors[0]
    if "Maximum number of AST nodes" in str(first["description"]):
        return "it is too complex to check; give each JOIN its ON, and nest less"
    return f"syntax error near {str(first['highlight'])[:40]!r} on line {first['line']}"
