@needs:organisations @needs:identity
Feature: Identity
  A sender's id on a channel resolves to one user, and so to one sandbox.

  @IDENTITY-001 @MUST @witness:channels-are-a-fixed-list @witness:one-channel-per-user
  Scenario: A user's ids on all channels resolve to that user
    A person who changes app must find the same computer there. A new channel is only a new key.
    Given an organisation with Alice and the admin Ada
    When Ada links Alice to these ids
      | wecom       | alice.w       |
      | feishu      | ou_7d8a6e     |
      | wechat_kf   | wmAJ2GCAAA    |
      | web         | 爱丽丝        |
      | openai_api  | user-4711     |
      | new_channel | +1 555 0100 % |
    Then each of those ids resolves to Alice

  @IDENTITY-002 @MUST @witness:sender-alone-is-the-key @witness:sender-ids-fold-case @witness:identity-key-is-joined
  Scenario Outline: An id on another channel, or one that is only alike, is another person
    Channels hand out ids on their own, so two people can have the same one. Ids are opaque.
    Given an organisation with Alice and the admin Ada
    And Ada links Alice to "kf_Alice" on wechat
    And "kf_Alice" on wechat in Alice's organisation resolves to Alice
    Then "<sender>" on <channel> in Alice's organisation resolves to a placeholder

    Examples:
      | sender   | channel   |
      | kf_Alice | feishu    |
      | kf_alice | wechat    |
      | kf_Alic  | wechat    |
      | kf_Al%   | wechat    |
      | Alice    | wechat_kf |

  @IDENTITY-003 @MUST @witness:identities-cross-organisations
  Scenario: The same id in another organisation is another person
    WeCom ids are chosen by each company, and many have a "zhangsan".
    Given an organisation with Alice and the admin Ada
    And another organisation with Eve
    And Ada links Alice to "zhangsan" on wecom
    Then "zhangsan" on wecom in Eve's organisation resolves to a placeholder
    And "zhangsan" on wecom in Alice's organisation resolves to Alice

  @IDENTITY-004 @MUST @witness:placeholder-every-time @witness:placeholder-has-real-address
  @witness:placeholder-is-admin
  Scenario: An unknown sender gets a placeholder user, once
    A placeholder is a member whose provider is `auto_provisioned`. Its address ends in `.invalid`, so that no mail
    or password reset ever reaches a stranger. Each is a new user.
    Given an organisation with Alice
    And another organisation with Eve
    Then "stranger" on wecom in Alice's organisation resolves to a placeholder
    And "stranger" on wecom in Alice's organisation resolves to the same placeholder again
    And "stranger" on feishu in Alice's organisation resolves to a placeholder
    And "stranger" on wecom in Eve's organisation resolves to a placeholder
    And "ou_7d8a6e6df7621556ce0d21922b676706_a" on feishu in Alice's organisation resolves to a placeholder
    And "ou_7d8a6e6df7621556ce0d21922b676706_b" on feishu in Alice's organisation resolves to a placeholder

  @IDENTITY-005 @MUST @witness:placeholder-checked-then-made
  Scenario: Simultaneous first messages make one placeholder
    People send three short messages in a row. With two users, the sandbox is installed for one and sought for the other.
    Given an organisation with Alice
    When in each of 4 rounds, a new sender on feishu is resolved 8 times at once
    Then in every round all calls succeeded with the same answer

  @IDENTITY-006 @MUST @needs:process @witness:identities-in-memory
  Scenario: A restart keeps who is who
    A sender who became a new user would lose the sandbox that was installed for the old one.
    Given an organisation with Alice and the admin Ada
    And Ada links Alice to "alice.w" on wecom
    And "stranger" on wecom in Alice's organisation resolves to a placeholder
    When the platform restarts
    Then "alice.w" on wecom in Alice's organisation resolves to Alice
    And "stranger" on wecom in Alice's organisation resolves to the same placeholder again

  @IDENTITY-007 @MUST @witness:anyone-links-identities @witness:members-link-themselves
  Scenario Outline: Only an admin of the user's organisation links an id
    Whoever links their own id to a user gets that user's computer. Whoever claims another's id gets their messages.
    Given an organisation with Alice, Bob and the admin Ada
    And another organisation with the admin Eva
    And Ada links Alice to "alice.w" on wecom
    When <stranger> links Alice to "mallory" on feishu
    Then it is refused as "forbidden or not_found"
    And "mallory" on feishu in <stranger>'s organisation resolves to a placeholder

    Examples:
      | stranger |
      | Bob      |
      | Eva      |
      | Alice    |

  @IDENTITY-008 @MUST @witness:link-steals-identity @witness:refused-link-drops-earlier-id
  Scenario: An id that is one user's cannot be given to another
    One slip would send a person's messages to a colleague's computer.
    Given an organisation with Alice, Bob and the admin Ada
    And Ada links Alice to "alice.w" on wecom
    And Ada links Bob to "bob.w" on wecom
    When Ada links Bob to "alice.w" on wecom
    Then it is refused as "identity_taken"
    And "bob.w" on wecom in Alice's organisation resolves to Bob
    And "alice.w" on wecom in Alice's organisation resolves to Alice

  @IDENTITY-009 @MUST @witness:identities-are-cached
  Scenario: An id that was replaced no longer leads to the user
    An old account may be given to someone else.
    Given an organisation with Alice and the admin Ada
    And Ada links Alice to "old" on wecom
    And "old" on wecom in Alice's organisation resolves to Alice
    When Ada links Alice to "new" on wecom
    Then "new" on wecom in Alice's organisation resolves to Alice
    And "old" on wecom in Alice's organisation resolves to a placeholder
