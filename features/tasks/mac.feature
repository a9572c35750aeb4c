@L6 @needs:tasks @needs:workspaces @needs:artifacts @needs:mac @needs:stand_in_mac
Feature: The Mac
  A stand-in takes the Mac's place and hands back real Mach-O products, signed by a test authority that the platform
  trusts for this one task. This shows what the platform accepts. It does not show that any real Mac works.

  Background:
    Given a workspace with "app.swift" holding "v1"

  @MAC-001 @MUST @witness:the-build-log-is-dropped @witness:submitting-is-done
  Scenario Outline: A signing task is done once a Mac has returned a product that verifies
    The record must tie the product's hash to a node, the task and its input version.
    Given a task for a <kind> signature whose approved patch waits for the Mac
    Then the Mac is given that patch, the task id and the input version
    And the task cannot be completed, since it is not signed
    When the Mac returns the product "<product>" with the log "BUILD SUCCEEDED"
    Then the record ties that product and log to the node, the task id and the input version
    And the task can be completed

    Examples:
      | kind         | product   |
      | developer-id | signed    |
      | developer-id | app       |
      | app-store    | universal |
      | development  | signed    |

  @MAC-002 @MUST @witness:unreviewed-patches-go-to-the-mac
  Scenario: Only reviewed patches go to the Mac
    A build runs the patch's scripts on the one machine that holds the signing keys.
    Given a task for a developer-id signature that must return "good.patch" and "unread.patch"
    And "good.patch" is returned holding "good", verified and approved by "Grace"
    And "unread.patch" is returned holding "unread" and verified
    When "good.patch" and "unread.patch" are submitted to the Mac
    Then it is refused with "not_approved"
    And the Mac is given nothing
    When "good.patch" is submitted to the Mac
    Then the Mac is given only "good.patch" holding "good"

  @MAC-003 @MUST @witness:ad-hoc-passes-for-signed @witness:the-team-is-not-compared @witness:any-kind-of-certificate-will-do
  @witness:the-app-store-takes-any-certificate @witness:only-developer-id-has-a-team
  @witness:ad-hoc-passes-for-development @witness:a-refused-signature-tells-nobody
  Scenario Outline: A product that the expected team did not sign, in the expected way, is refused
    Anyone can sign ad hoc, write a Team ID into a signature, or make an authority of their own.
    Given a task for a <kind> signature whose approved patch waits for the Mac
    When the Mac returns the product "<product>"
    Then the build is refused with "bad_signature"
    And the task cannot be completed, since it is not signed
    And the operator "night rota" takes over, because of mac_build_failed

    Examples:
      | kind         | product      |
      | developer-id | unsigned     |
      | developer-id | ad-hoc       |
      | developer-id | other-team   |
      | developer-id | claimed-team |
      | developer-id | wrong-kind   |
      | developer-id | untrusted    |
      | app-store    | wrong-kind   |
      | app-store    | other-team   |
      | development  | ad-hoc       |

  @MAC-004 @MUST @witness:pages-are-not-hashed-again @witness:resources-are-not-hashed-again
  Scenario Outline: A product that was changed after signing is refused
    It still carries a good certificate, and no Mac will launch it.
    Given a task for a developer-id signature whose approved patch waits for the Mac
    When the Mac returns the product "<product>"
    Then the build is refused with "bad_signature"

    Examples:
      | product               |
      | modified              |
      | appended              |
      | app-resource-modified |

  @MAC-005 @MUST @witness:only-the-native-slice-is-checked
  Scenario Outline: Every slice of a universal binary must verify
    The slice that the build machine does not run is the one that some customers do.
    Given a task for a developer-id signature whose approved patch waits for the Mac
    When the Mac returns the product "<product>"
    Then the build is refused with "bad_signature"

    Examples:
      | product               |
      | first-slice-modified  |
      | last-slice-modified   |
      | first-slice-unsigned  |
      | last-slice-unsigned   |
      | last-slice-other-team |

  @MAC-006 @MUST @witness:only-the-main-executable-is-checked
  Scenario Outline: A bundle's signature must cover every executable in it
    A helper runs with the app's reputation.
    Given a task for a developer-id signature whose approved patch waits for the Mac
    When the Mac returns the product "<product>"
    Then the build is refused with "bad_signature"

    Examples:
      | product           |
      | app-helper-added  |
      | app-helper-ad-hoc |

  @MAC-007 @MUST @witness:linux-passes-for-a-mac @witness:a-good-signature-is-enough
  @witness:a-result-of-other-work-tells-nobody
  Scenario Outline: A well-signed product counts only from a known Mac, for this task and input version
    Last week's release has a perfect signature too.
    Given a task for a developer-id signature whose approved patch waits for the Mac
    When a well-signed product comes back, but <flaw>
    Then the build is refused with "<cause>"
    And the task cannot be completed, since it is not signed
    And the operator "night rota" takes over, because of mac_build_failed

    Examples:
      | flaw                                    | cause         |
      | the node runs Linux                     | not_a_mac     |
      | the sender is not an enrolled node      | unknown_node  |
      | it was built for another task           | other_task    |
      | it was built from another input version | other_input   |
      | the node vouches for another product    | other_product |
      | the build failed                        | build_failed  |

  @MAC-008 @MUST @witness:test-roots-are-trusted-everywhere
  Scenario: The test authority is trusted only where an operator installed it
    Anyone who runs this suite can make such an authority.
    Given a task for a developer-id signature whose approved patch waits for the Mac
    And the Mac returns the product "signed"
    And the product is accepted
    When a second such task, for which no authority was installed, gets the same product
    Then the build is refused with "bad_signature"

  @MAC-009 @MUST @witness:a-signature-outlives-its-patch
  Scenario: A signed product no longer counts once its patch has changed
    It is a product of other code than the task now stands for.
    Given a task for a developer-id signature whose approved patch waits for the Mac
    And the Mac returns the product "signed"
    And the product is accepted
    When "fix.patch" is returned holding "second thoughts"
    Then the task cannot be completed, since it is not signed

  @MAC-010 @MUST @witness:a-signature-outlives-its-inputs
  Scenario: A signed product no longer counts once the inputs have changed
    The record ties it to an input version that is no longer the task's.
    Given a task for a developer-id signature
    And the inputs alone are submitted to the Mac
    And the Mac returns the product "signed"
    And the product is accepted
    When its input manifest gets another version for a file
    Then the task cannot be completed, since it is not signed

  @MAC-011 @MUST @witness:any-return-voids-the-build
  Scenario: A file that was not part of the build does not void it
    Logs often come back last.
    Given a task for a developer-id signature that must return "test.log"
    And the inputs alone are submitted to the Mac
    And the Mac returns the product "signed"
    And the product is accepted
    When "test.log" is returned holding "passed"
    Then the task can be completed

  @MAC-012 @MUST @needs:storage_faults @witness:stored-bytes-are-trusted
  Scenario: A patch that changed in the store after its review does not go to the Mac
    The Mac is as much at stake as the workspace.
    Given a task for a developer-id signature that must return "fix.patch"
    And "fix.patch" is returned holding "good", verified and approved by "Grace"
    And the stored bytes of "fix.patch" are changed to "evil"
    When "fix.patch" is submitted to the Mac
    Then it is refused with "corrupted"
    And the Mac is given nothing

  @MAC-013 @MUST @witness:done-is-for-ever
  Scenario: A finished task does not stay done with another patch than was signed
    Whoever releases it reads "done" as "this code is signed".
    Given a task for a developer-id signature whose approved patch waits for the Mac
    And the Mac returns the product "signed"
    And the product is accepted
    And the task is completed
    When "fix.patch" is returned holding "second thoughts", if the platform will
    Then the task is open again, unless "fix.patch" is still persisted holding "diff"

  @MAC-014 @MUST @witness:distribution-certificates-are-all-one
  Scenario: A Developer ID certificate does not do for the App Store
    Both are the team's own and both are for distribution, but the store takes only one of them.
    Given a task for an app-store signature whose approved patch waits for the Mac
    When the Mac returns a product that is well signed with a developer-id certificate
    Then the build is refused with "bad_signature"
