import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { visibleCommand } from "../../dashboards/web/src/model/commands";
import { key, result, run } from "./support/runs";
import { button, CLIPBOARD, copied, numbers, shows, site } from "./support/visit";

const HIDING = "echo one\necho two\u202e\u200b\n";

test("a command is one line of visible characters", () => {
  assert.equal(visibleCommand("run a \\\n  --b\tc\n"), "run a   --b c");
  assert.equal(visibleCommand("a\r\nb\rc\u2028d"), "a⏎b⏎c⏎d");
  assert.equal(visibleCommand("a\u001b[2K\u202e\u200b\u3164\u{e0041}"), "a�[2K����");
  assert.equal(visibleCommand("run 'größe 模型'"), "run 'größe 模型'");
});

void describe("what is copied is what was seen", () => {
  const { visit } = site(["--no-auth"], (server) => {
    const layer = (i: number, ms: number, solver: string) =>
      result(key("fwd", 8 + i), ms, solver, { reproduce: i === 0 ? HIDING : `echo ${i}` });
    const night = (number: number, ms: number, solver: string) =>
      run(
        "lab",
        number,
        Array.from({ length: 8 }, (_, i) => layer(i, ms * (10 - i), solver)),
      );
    return server.submit([night(0, 1, "110"), night(1, 9, "102")]);
  });

  test("of an incident's commands, folded or not", () =>
    visit(
      "/incidents/1",
      async (page) => {
        const commands = page.locator(".command code");
        await numbers(commands, 5);
        const seen = (await commands.allInnerTexts()).join("\n");
        assert.equal(seen.split("\n").length, 5);
        const ticket = await copied(page, button(page, "Copy as Markdown"));
        assert.deepEqual(ticket.match(/```sh\n[^`]*```/g), [`\`\`\`sh\n${seen}\n\`\`\``]);
        assert.equal(await copied(page, button(page, "Copy these 5")), seen);
        await button(page, "Show all 8").click();
        await numbers(commands, 8);
        assert.equal(await copied(page, button(page, "Copy all 8")), (await commands.allInnerTexts()).join("\n"));
      },
      CLIPBOARD,
    ));

  test("of a result's command with line breaks and invisible characters", () =>
    visit(
      `/runs/lab-1?open=${key("fwd", 8)}`,
      async (page) => {
        await shows(page.locator(".details"), "This command held line breaks");
        assert.equal(await page.locator(".command code").innerText(), "echo one⏎echo two��");
        assert.equal(await copied(page, button(page, "Copy")), "echo one⏎echo two��");
      },
      CLIPBOARD,
    ));
});
