"""Holds a server's answers against its OpenAPI document, and remembers which parts of it they showed."""

from urllib.parse import quote, urlencode

import jsonschema

METHODS = ("get", "post", "patch", "put", "delete")


class Contract:
    def __init__(self, server):
        self.server = server
        self.document = server.get("openapi.json")
        self.operations = {
            (method.upper(), path): item[method]
            for path, item in self.document["paths"].items()
            for method in METHODS
            if method in item
        }
        self.seen_answers = set()
        self.seen_fields = set()

    def resolve(self, node):
        while "$ref" in node:
            steps, node = node["$ref"].split("/")[1:], self.document
            for step in steps:
                node = node[step]
        return node

    def query_parameters(self, operation):
        parameters = [self.resolve(parameter) for parameter in operation.get("parameters", [])]
        return {parameter["name"]: parameter for parameter in parameters if parameter["in"] == "query"}

    def call(self, method, path, status=200, body=None, id=None, headers=None, **query):
        """Sends a request to a documented operation. Gives the answer, which must be as documented."""
        operation = self.operations[method, path]
        assert set(query) <= set(self.query_parameters(operation))
        address = f"{path.format(id=quote(str(id), safe=''))}?{urlencode(query)}".rstrip("?")
        reply = self.server.request(method, address, body, headers)
        assert reply.status == status, reply.text
        if body is not None and status < 400:
            self.check(body, operation["requestBody"]["content"]["application/json"]["schema"], address)
        code = str(status) if status < 400 or str(status) in operation["responses"] else "default"
        content = self.resolve(operation["responses"][code]).get("content")
        self.seen_answers.add((method, path, code))
        if content is None:
            assert reply.body == b""
            return None
        media = reply.headers.get_content_type()
        answer = reply.json if media.endswith("json") else reply.text
        self.check(answer, content[media]["schema"], address)
        return answer

    def check(self, value, schema, where):
        jsonschema.Draft202012Validator({**schema, "components": self.document["components"]}).validate(value)
        self._note_fields(value, schema, where)

    def _parts(self, schema):
        schema = self.resolve(schema)
        yield schema
        for part in schema.get("allOf", []) + schema.get("anyOf", []):
            yield from self._parts(part)

    # The document leaves its objects open, since answers may gain fields. Here they are closed.
    def _note_fields(self, value, schema, where):
        parts = list(self._parts(schema))
        if isinstance(value, list):
            for item in value:
                self._note_fields(item, next(part["items"] for part in parts if "items" in part), where)
        elif isinstance(value, dict) and any("properties" in part for part in parts):
            for name, field in value.items():
                owners = [part["properties"] for part in parts if name in part.get("properties", {})]
                assert owners, f"{where}.{name} is not in openapi.json"
                self.seen_fields.update((id(owner), name) for owner in owners)
                self._note_fields(field, owners[0][name], f"{where}.{name}")
        elif isinstance(value, dict):
            for part in parts:
                for name, field in value.items() if "$ref" in part.get("additionalProperties", {}) else ():
                    self._note_fields(field, part["additionalProperties"], f"{where}.{name}")

    def unseen_answers(self):
        documented = {(*key, code) for key, value in self.operations.items() for code in value["responses"]}
        return sorted(answer for answer in documented - self.seen_answers if answer[2] != "default")

    def unseen_fields(self):
        def below(node, where):
            children = node.items() if isinstance(node, dict) else enumerate(node)
            for name, child in children:
                if where.endswith("/properties") and (id(node), name) not in self.seen_fields:
                    yield f"{where}/{name}"
                if isinstance(child, (dict, list)):
                    yield from below(child, f"{where}/{name}")

        return list(below(self.document, "#"))
