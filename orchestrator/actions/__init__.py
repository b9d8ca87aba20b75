"""Actions that reach outside the store. Every `@action` in a module here is found by itself."""
