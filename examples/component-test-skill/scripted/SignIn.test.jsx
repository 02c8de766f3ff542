import { render, screen } from "@testing-library/react";
import userEvent from "@testing-library/user-event";
import { expect, it, vi } from "vitest";
import { SignIn } from "./SignIn.jsx";

async function signInWith(password) {
  await userEvent.type(screen.getByLabelText("Password"), password);
  await userEvent.click(screen.getByRole("button", { name: "Sign in" }));
}

it("signs in with a password of eight characters", async () => {
  // Given
  const onSignIn = vi.fn();
  render(<SignIn onSignIn={onSignIn} />);
  // When
  await signInWith("12345678");
  // Then
  expect(onSignIn).toHaveBeenCalledWith("12345678");
  expect(screen.queryByRole("alert")).toBeNull();
});

it("explains why a shorter one is refused", async () => {
  // Given
  const onSignIn = vi.fn();
  render(<SignIn onSignIn={onSignIn} />);
  // When
  await signInWith("1234567");
  // Then
  expect(screen.getByRole("alert").textContent).toBe("Use at least 8 characters.");
  expect(onSignIn).not.toHaveBeenCalled();
});
