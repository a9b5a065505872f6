import { expect, type Locator } from "@playwright/test";

export class WizardPage {
  constructor(readonly dialog: Locator) {}

  field(label: string, within = this.dialog): Locator {
    return within.getByLabel(label, { exact: true });
  }

  button(name: string, within = this.dialog): Locator {
    return within.getByRole("button", { name, exact: true });
  }

  async choose(label: string, option: string, within = this.dialog) {
    await this.field(label, within).selectOption({ label: option });
  }

  async answer(question: string, answer: string) {
    await this.field(question).getByRole("radio", { name: answer }).check();
  }

  async setDuration(label: string, amount: number, unit: string) {
    await this.field(label).fill(String(amount));
    await this.choose(`${label}: unit`, unit);
  }

  async match(left: string, right: string) {
    const lists = this.dialog.getByLabel(/^Property from/);
    await lists.first().selectOption({ label: left });
    await lists.last().selectOption({ label: right });
    await this.button("Add to expression").click();
  }

  async next(title: string) {
    await this.button("Next").click();
    await expect(this.dialog.getByRole("heading", { name: title, exact: true })).toBeVisible();
  }

  async goTo(title: string) {
    await this.button(title, this.field("Steps")).click();
  }

  /** The row of the table of output properties for the one that comes from there. */
  property(origin: string, table = "Properties to keep"): Locator {
    return this.field(origin, this.field(table));
  }

  async rename(origin: string, name: string) {
    await this.property(origin).hover();
    await this.button("Rename", this.property(origin)).click();
    await this.field("New name").fill(name);
    await this.field("New name").press("Enter");
    await expect(this.property(origin).locator("b")).toHaveText(name);
  }

  async remove(origin: string) {
    await this.button("Remove", this.property(origin)).click();
    await expect(this.property(origin, "Removed properties")).toBeVisible();
  }

  async configure() {
    await this.button("Configure").click();
    await expect(this.dialog).toBeHidden();
  }
}
