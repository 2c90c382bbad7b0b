"""Rewrites modern Python source for the brick's Python 3.5.

F-strings become `format` calls and NamedTuple classes become plain subclasses of tuple. Annotations, what is
imported only for them, and docstrings are dropped, which also saves the brick time and memory.
"""

from __future__ import annotations

import ast

_FOR_ANNOTATIONS_ONLY = ("__future__", "typing", "collections.abc")
_OF_RULES = ("Floats", "Ints", "Callable")  # a tuple with such fields is made once, and read in each step
_OFTEN_MADE = ("@_named.with_getters", "__slots__ = ()", "new_tuple")
TOO_NEW: dict[type, str] = {ast.NamedExpr: ":=", ast.Match: "match", ast.TryStar: "except*"}


def lower(source: str, keep_typing: bool = False, without: tuple[str, ...] = ()) -> str:
    """`keep_typing` is for libraries that use typing's names at run time; 3.5 has the older ones.

    A top-level statement that begins with a text in `without` is left out.
    """
    tree = _Lowering(keep_typing).visit(ast.parse(source))
    if without:
        tree.body = [statement for statement in tree.body if not ast.unparse(statement).startswith(without)]
    for node in ast.walk(tree):
        if type(node) in TOO_NEW:
            raise SyntaxError(f"line {getattr(node, 'lineno', '?')}: {TOO_NEW[type(node)]} cannot run on Python 3.5")
        if getattr(node, "body", None) == []:
            node.body = [ast.Pass()]  # type: ignore[attr-defined]
    return ast.unparse(ast.fix_missing_locations(tree)) + "\n"


class _Lowering(ast.NodeTransformer):
    def __init__(self, keep_typing: bool) -> None:
        self._dropped_imports = ("__future__",) if keep_typing else _FOR_ANNOTATIONS_ONLY

    def visit_ImportFrom(self, node: ast.ImportFrom) -> ast.AST | None:
        return None if node.module in self._dropped_imports else node

    def visit_If(self, node: ast.If) -> ast.AST | None:
        return None if ast.unparse(node.test) == "TYPE_CHECKING" else self.generic_visit(node)

    def visit_Expr(self, node: ast.Expr) -> ast.AST | None:
        return None if isinstance(node.value, ast.Constant) else self.generic_visit(node)

    def visit_arg(self, node: ast.arg) -> ast.AST | None:
        return ast.arg(node.arg)

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.AST | None:
        node.returns = None
        return self.generic_visit(node)

    def visit_AnnAssign(self, node: ast.AnnAssign) -> ast.AST | None:
        if node.value is None:
            return None
        is_alias = ast.unparse(node.annotation) == "TypeAlias"
        return ast.Assign([node.target], ast.Constant(None) if is_alias else self.visit(node.value))

    def visit_Call(self, node: ast.Call) -> ast.AST | None:
        return ast.Constant(None) if ast.unparse(node.func) == "TypeVar" else self.generic_visit(node)

    def visit_ClassDef(self, node: ast.ClassDef) -> ast.AST | list[ast.stmt]:
        if [ast.unparse(base) for base in node.bases] != ["NamedTuple"]:
            node.bases = [base.value if isinstance(base, ast.Subscript) else base for base in node.bases]
            return self.generic_visit(node)
        fields = [line for line in node.body if isinstance(line, ast.AnnAssign)]
        names = [ast.unparse(field.target) for field in fields]
        parameters = [
            f"{name}={ast.unparse(self.visit(field.value))}" if field.value else name
            for name, field in zip(names, fields)
        ]
        is_read_often = any(ast.unparse(field.annotation).startswith(_OF_RULES) for field in fields)
        decorator, slots, new = ("", "", "new_with_attributes") if is_read_often else _OFTEN_MADE
        imports, lowered = ast.parse(
            "from hw.support import named_tuple as _named\n"
            f"{decorator}\nclass {node.name}(_named.Fields):\n"
            f"    {slots}\n"
            f"    _fields = {tuple(names)!r}\n"
            f"    def __new__(_cls, {', '.join(parameters)}):\n"
            f"        return _named.{new}(_cls, ({', '.join(names)},))"
        ).body
        assert isinstance(lowered, ast.ClassDef)
        lowered.body += [self.visit(line) for line in node.body if isinstance(line, ast.FunctionDef)]
        lowered.decorator_list[:0] = node.decorator_list
        return [imports, lowered]

    def visit_JoinedStr(self, node: ast.JoinedStr) -> ast.AST | None:
        values: list[ast.expr] = []
        template = self._template(node, values)
        return ast.Call(ast.Attribute(ast.Constant(template), "format"), values, [])

    def _template(self, node: ast.JoinedStr, values: list[ast.expr]) -> str:
        text = ""
        for part in node.values:
            if isinstance(part, ast.Constant):
                text += str(part.value).replace("{", "{{").replace("}", "}}")
            elif isinstance(part, ast.FormattedValue):
                values.append(self.visit(part.value))
                conversion = "!" + chr(part.conversion) if part.conversion != -1 else ""
                spec = (
                    ":" + self._template(part.format_spec, values)
                    if isinstance(part.format_spec, ast.JoinedStr)
                    else ""
                )
                text += "{" + conversion + spec + "}"
        return text
