import { expect, type Locator, type Page } from "@playwright/test";
import { readFileSync } from "node:fs";
import type { FlowNode } from "../../src/api/flow";
import type { Server } from "./server";
import { WizardPage } from "./WizardPage";

/** In two columns: sources, and the rest. */
function laidOut(nodes: FlowNode[]): FlowNode[] {
  const heights = [0, 0];
  return nodes.map((node) => {
    const column = node.kind === "source" ? 0 : 1;
    const y = heights[column] ?? 0;
    heights[column] = y + 130;
    return { ...node, x: column * 400, y };
  });
}

export class CanvasPage {
  readonly wizard: WizardPage;
  readonly cards: Locator;
  readonly links: Locator;
  readonly panel: Locator;

  constructor(
    readonly page: Page,
    private readonly server: Server,
  ) {
    this.wizard = new WizardPage(page.getByRole("dialog", { name: /^Configure/ }));
    this.cards = page.locator(".react-flow__node");
    this.links = page.locator(".react-flow__edge");
    this.panel = page.getByRole("region", { name: "Run" });
  }

  button(name: string): Locator {
    return this.page.getByRole("button", { name, exact: true });
  }

  card(name: string): Locator {
    return this.cards.and(this.page.getByLabel(name, { exact: true }));
  }

  /** Opens the flow `test`, which is first written if nodes are given. */
  async open(nodes?: FlowNode[]) {
    if (nodes)
      this.server.write({
        "test.flow.json": JSON.stringify({ format: "tenon-flow", version: 1, nodes: laidOut(nodes) }),
      });
    await this.page.goto(`${this.server.address}#flow=test`);
    await this.expectSaved();
  }

  async drag(title: string, x: number, y: number) {
    await this.page
      .getByLabel("Palette")
      .getByRole("button", { name: title, exact: true })
      .dragTo(this.page.locator(".canvas"), { targetPosition: { x, y } });
  }

  /** With no port, the link is dropped on the card itself. */
  async connect(from: string, to: string, port?: string) {
    await this.card(from).getByTitle("Output", { exact: true }).hover();
    await this.page.mouse.down();
    const target = port ? this.card(to).getByTitle(port, { exact: true }) : this.card(to);
    await target.hover();
    await this.page.mouse.up();
  }

  async edit(name: string): Promise<WizardPage> {
    await this.card(name).hover();
    await this.card(name).getByRole("button", { name: "Edit" }).click();
    return this.wizard;
  }

  async addSource(file: string, y: number) {
    await this.drag("Source", 150, y);
    const wizard = await this.edit("source_1");
    const size = readFileSync(this.server.path(file)).length;
    await wizard.choose("From the workspace", `${file} (${size} bytes)`);
    await wizard.configure();
  }

  async expectSaved() {
    await expect(this.page.getByLabel("Save status")).toHaveText("Saved");
  }

  async expectConfigured(name: string) {
    await expect(this.card(name).getByRole("img", { name: "Configured" })).toBeVisible();
  }

  async run(state = "Finished") {
    if (await this.panel.isVisible()) await this.button("Close the run").click();
    await this.button("Run").click();
    await this.expectRun(state);
  }

  async expectRun(state: string) {
    await expect(this.page.getByLabel("Run status")).toHaveText(state);
  }

  async show(name: string, tab: string) {
    await this.panel.getByLabel("Node").selectOption({ label: name });
    await this.panel.getByRole("radio", { name: tab }).check();
  }

  /** The header and then the rows in any order, with their cells parted by bars. */
  async expectTable(table: Locator, [header, ...rows]: string[]) {
    const read = async () => {
      const [first, ...rest] = await table
        .locator("tr")
        .evaluateAll((all) =>
          all.map((row) =>
            [...row.querySelectorAll(":scope > :not([aria-hidden])")].map((cell) => cell.textContent).join("|"),
          ),
        );
      return [first, ...rest.sort()];
    };
    await expect.poll(read).toEqual([header, ...rows.sort()]);
  }

  async expectRows(name: string, expected: string[]) {
    await this.show(name, "Rows");
    await this.expectTable(this.panel.getByRole("table", { name: "Rows" }), expected);
  }

  async download(button: string): Promise<{ name: string; text: string }> {
    const [file] = await Promise.all([this.page.waitForEvent("download"), this.button(button).click()]);
    return { name: file.suggestedFilename(), text: readFileSync(await file.path(), "utf8") };
  }
}
