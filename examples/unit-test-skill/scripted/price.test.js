import { expect, it } from "vitest";
import { orderTotal } from "./price.js";

it.each([
  [1, 200],
  [9, 1800],
])("charges the full price for %i item(s)", (quantity, expected) => {
  // Given
  const unitPrice = 200;
  // When
  const total = orderTotal(unitPrice, quantity);
  // Then
  expect(total).toBe(expected);
});

it("takes a tenth off ten items", () => {
  // Given
  const unitPrice = 199;
  // When
  const total = orderTotal(unitPrice, 10);
  // Then
  expect(total).toBe(1791);
});

it("refuses an empty order", () => {
  // Given
  const quantity = 0;
  // When
  const order = () => orderTotal(200, quantity);
  // Then
  expect(order).toThrow("order at least one item");
});
