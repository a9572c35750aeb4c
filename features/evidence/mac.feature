Feature: Apple work in the evidence
  Whom to trust comes from the configuration, never from the evidence.

  @EVIDENCE-050 @MUST @L6 @witness:apple-work-is-done-without-a-receipt
  Scenario: Finished Apple work keeps its results
    "Done" with no product or no receipt is the sandbox's word alone.
    Given the evidence folder
    Then each finished Apple task has its product, its build log and its receipt

  @EVIDENCE-051 @MUST @L6 @witness:the-kept-product-is-ad-hoc @witness:the-kept-product-was-modified
  @witness:the-kept-product-is-another-teams @witness:the-kept-product-is-of-another-kind
  @witness:the-kept-product-is-untrusted
  Scenario: The product is signed as the task required
    A Mac's receipt says where a file was seen, and not that its signature is good.
    Given the evidence folder
    Then each product's signature verifies, and is of the expected kind and Team ID

  @EVIDENCE-052 @MUST @L6 @witness:the-receipt-is-from-a-stranger @witness:the-receipt-is-from-linux
  @witness:the-receipt-is-for-another-task @witness:the-build-log-was-edited
  @witness:the-receipt-is-for-older-inputs @witness:the-receipt-is-for-another-product
  Scenario: A listed Mac vouches for the product
    A signed product may come from any machine and any commit. The receipt ties it to this task.
    Given the evidence folder
    Then each receipt is signed by a listed Mac, for this task, input version, product and log

  @EVIDENCE-053 @MUST @witness:apple-work-is-declared-away
  Scenario: Apple work is not declared away
    The declaration turns the Mac's checks off, so it must be true.
    Given the evidence folder
    Then no task is Apple work if the configuration says that there is none
